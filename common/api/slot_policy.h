#pragma once

#include <optional>
#include <vector>

#include "common/api/constraints.h"
#include "common/api/meta.h"
#include "common/api/names.h"
#include "common/api/quantity.h"

namespace slotwarden {

enum class CpuMode { kShare, kCap };

// `count` equal slots. A percentage is of the node's allocatable.
struct FixedSlot {
  std::string name;
  Portion cpus;
  Portion memory;
  int32_t count = 1;

  bool operator==(const FixedSlot&) const = default;
};

// A default-constructed one is what a node without a policy gets.
struct PolicySpec {
  Selector node_selector;
  int32_t priority = 0;
  std::vector<FixedSlot> slots;
  Portion memory_reserve{.value = (kMiB * 256).value};  // A percentage is of the node's total.
  CpuMode cpu = CpuMode::kShare;
  bool swap = false;
  std::optional<int64_t> max_processes;
  // By lower-case name without RLIMIT_; no value means unlimited. It always has "core".
  std::map<std::string, std::optional<int64_t>> rlimits{{"core", 0}};
  std::optional<Duration> max_runtime;

  bool operator==(const PolicySpec&) const = default;
};

struct PolicyStatus {
  int64_t observed_generation = 0;
  int32_t nodes = 0;                  // That it applies to.
  std::vector<Condition> conditions;  // Fits.

  bool operator==(const PolicyStatus&) const = default;
};

struct SlotPolicy {
  static constexpr const char* kApiVersion = names::kApiVersion;
  static constexpr const char* kKind = "SlotPolicy";
  static constexpr const char* kPlural = "slotpolicies";

  ObjectMeta meta;
  PolicySpec spec;
  PolicyStatus status;
};

// The matching policy of highest priority, the first by name among equals, or null.
const SlotPolicy* policy_for(const Labels& node_labels, const std::vector<SlotPolicy>& policies);

void from_json(const nlohmann::json& json, PolicySpec& spec);
void from_json(const nlohmann::json& json, SlotPolicy& policy);
void to_json(nlohmann::json& json, const PolicyStatus& status);

}  // namespace slotwarden
