#include "common/api/slot_policy.h"

#include "common/api/fields.h"

namespace slotwarden {

static void from_json(const nlohmann::json& json, FixedSlot& slot) {
  read(json, "name", slot.name);
  with_field(json, "cpus", [&](const auto& cpus) { slot.cpus = parse_cpu_portion(quantity_text(cpus)); });
  with_field(json, "memory", [&](const auto& memory) { slot.memory = parse_portion(quantity_text(memory)); });
  read(json, "count", slot.count);
  if (slot.name.empty() || slot.cpus.value == 0 || slot.memory.value == 0 || slot.count < 1 ||
      slot.count > 1024) {
    throw Error("each slot needs a name, cpus, memory, and a count from 1 to 1024");
  }
}

const SlotPolicy* policy_for(const Labels& node_labels, const std::vector<SlotPolicy>& policies) {
  const SlotPolicy* best = nullptr;
  for (const SlotPolicy& policy : policies) {
    if (!policy.spec.node_selector.matches(node_labels)) continue;
    if (best == nullptr ||
        std::tie(policy.spec.priority, best->meta.name) > std::tie(best->spec.priority, policy.meta.name)) {
      best = &policy;
    }
  }
  return best;
}

void from_json(const nlohmann::json& json, PolicySpec& spec) {
  read(json, "nodeSelector", spec.node_selector);
  read(json, "priority", spec.priority);
  read(json, "slots", spec.slots);
  with_field(json, "memoryReserve",
             [&](const auto& size) { spec.memory_reserve = parse_portion(quantity_text(size)); });
  with_field(json, "cpu", [&](const nlohmann::json& mode) {
    if (mode != "Share" && mode != "Cap") throw Error("must be Share or Cap");
    spec.cpu = mode == "Cap" ? CpuMode::kCap : CpuMode::kShare;
  });
  read(json, "swap", spec.swap);
  read(json, "maxProcesses", spec.max_processes);
  with_field(json, "rlimits", [&](const nlohmann::json& limits) {
    for_each_entry(limits, [&](const std::string& name, const nlohmann::json& limit) {
      spec.rlimits[name] =
          limit == "unlimited" ? std::nullopt : std::optional(parse_count(quantity_text(limit)));
    });
  });
  read(json, "maxRuntime", spec.max_runtime);
}

void from_json(const nlohmann::json& json, SlotPolicy& policy) {
  read(json, "metadata", policy.meta);
  read(json, "spec", policy.spec);
  with_field(json, "status", [&](const nlohmann::json& status) {
    read(status, "observedGeneration", policy.status.observed_generation);
    read(status, "nodes", policy.status.nodes);
    read(status, "conditions", policy.status.conditions);
  });
}

void to_json(nlohmann::json& json, const PolicyStatus& status) {
  put(json, "observedGeneration", status.observed_generation);
  put(json, "nodes", status.nodes);
  put(json, "conditions", status.conditions);
}

}  // namespace slotwarden
