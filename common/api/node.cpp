#include "common/api/node.h"

#include "common/api/fields.h"

namespace slotwarden {

void from_json(const nlohmann::json& json, Node& node) {
  read(json, "metadata", node.meta);
  with_field(json, "metadata", [&](const nlohmann::json& meta) { read(meta, "labels", node.labels); });
  with_field(json, "spec", [&](const nlohmann::json& spec) {
    read(spec, "taints", node.taints);
    read(spec, "unschedulable", node.cordoned);
  });
  with_field(json, "status", [&](const nlohmann::json& status) {
    read(status, "capacity", node.capacity);
    read(status, status.contains("allocatable") ? "allocatable" : "capacity", node.allocatable);
    read(field(status, "nodeInfo"), "containerRuntimeVersion", node.runtime);
    std::vector<Condition> conditions;
    read(status, "conditions", conditions);
    for (const Condition& each : conditions) {
      if (each.type == "Ready") node.ready = each.holds;
      if (each.holds &&
          (each.type == "MemoryPressure" || each.type == "DiskPressure" || each.type == "PIDPressure")) {
        node.pressure = each.type;
      }
    }
  });
  if (const auto pods = node.allocatable.extended.extract("pods")) node.most_pods = pods.mapped();
  node.capacity.extended.erase("pods");
}

}  // namespace slotwarden
