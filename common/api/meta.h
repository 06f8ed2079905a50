#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/api/time.h"

namespace slotwarden {

using Labels = std::map<std::string, std::string, std::less<>>;

// The value under `key`, or "" if there is none.
std::string_view value_of(const Labels& labels, std::string_view key);

// Every typed object has one, as `meta`, and names its collection in kApiVersion, kKind and kPlural.
// Its from_json throws an Error that names the field at fault, and fills in the schema's defaults, so that
// it also reads manifests that no API server has seen.
struct ObjectMeta {
  std::string ns;
  std::string name;
  std::string uid;
  std::string resource_version;
  int64_t generation = 0;
  Time created;
  std::optional<Time> deletion_requested;
  // If false, `deletion_requested` may be later than the first request: kubelet's own last one moves it.
  bool deletion_has_grace = false;

  // "namespace/name", or the name alone for a cluster-wide object.
  std::string key() const { return ns.empty() ? name : ns + "/" + name; }
};

struct Condition {
  std::string type;
  bool holds = false;
  std::string reason;
  std::string message;
  Time since;

  bool operator==(const Condition&) const = default;
};

// `condition`, dated from when it last changed: now, unless `earlier` has it with the same truth.
Condition dated(Condition condition, const std::vector<Condition>& earlier, Time now);

void from_json(const nlohmann::json& json, ObjectMeta& meta);
void from_json(const nlohmann::json& json, Condition& condition);
void to_json(nlohmann::json& json, const Condition& condition);

}  // namespace slotwarden
