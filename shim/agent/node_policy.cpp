#include "shim/agent/node_policy.h"

#include <algorithm>

namespace slotwarden::agent {

slot::Policy resolve_policy(const Node& node, const std::vector<SlotPolicy>& policies, Bytes total) {
  const SlotPolicy* chosen = policy_for(node.labels, policies);
  const PolicySpec spec = chosen ? chosen->spec : PolicySpec{};
  slot::Policy policy{.name = chosen ? chosen->meta.name : "",
                      .memory_reserve = {spec.memory_reserve.of(total.value)},
                      .cap_cpu = spec.cpu == CpuMode::kCap,
                      .swap = spec.swap,
                      .max_processes = spec.max_processes};
  for (const FixedSlot& fixed : spec.slots) {
    policy.max_memory =
        std::max(policy.max_memory.value_or(Bytes{}), Bytes{fixed.memory.of(node.allocatable.memory.value)});
    policy.max_cpus =
        std::max(policy.max_cpus.value_or(MilliCpu{}), MilliCpu{fixed.cpus.of(node.allocatable.cpus.value)});
  }
  for (const auto& [name, limit] : spec.rlimits) {
    policy.rlimits[name] = limit ? static_cast<uint64_t>(*limit) : slot::kUnlimited;
  }
  if (spec.max_runtime) policy.max_runtime = std::chrono::ceil<std::chrono::seconds>(*spec.max_runtime);
  return policy;
}

}  // namespace slotwarden::agent
