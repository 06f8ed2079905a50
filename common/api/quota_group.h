#pragma once

#include <optional>
#include <vector>

#include "common/api/meta.h"
#include "common/api/names.h"
#include "common/api/resources.h"

namespace slotwarden {

struct GroupSpec {
  std::string parent;
  // By "cpus" (in millicores), "memory" or an extended resource's name.
  std::map<std::string, Portion> quota;
  bool accept_surplus = false;                         // Absent from the group "default", it reads as true.
  std::optional<std::vector<std::string>> namespaces;  // Absent: any.
  std::map<std::string, double> weights;               // By "namespace" or "namespace/user".

  bool operator==(const GroupSpec&) const = default;
};

struct SubmitterStatus {
  std::string ns;
  std::string user;
  double weight = 1;
  int32_t running = 0;
  int64_t idle = 0;
  Resources use;
  double past_use = 0;  // Decayed, as of the group's `as_of`.
  double share = 0;     // Its due part of the group, from 0 to 1.
  int32_t place = 0;    // In the group's line, from 1. It is 0 if no task of it waits for a turn.

  bool operator==(const SubmitterStatus&) const = default;
};

struct GroupStatus {
  Resources quota;  // In effect.
  Resources use;
  Resources demand;
  std::vector<SubmitterStatus> submitters;
  std::optional<Time> as_of;
  std::string problem;  // Such as a cycle of parents.

  bool operator==(const GroupStatus&) const = default;
};

struct QuotaGroup {
  static constexpr const char* kApiVersion = names::kApiVersion;
  static constexpr const char* kKind = "QuotaGroup";
  static constexpr const char* kPlural = "quotagroups";

  ObjectMeta meta;
  GroupSpec spec;
  GroupStatus status;
};

void from_json(const nlohmann::json& json, QuotaGroup& group);
void to_json(nlohmann::json& json, const GroupStatus& status);

}  // namespace slotwarden
