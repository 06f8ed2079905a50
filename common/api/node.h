#pragma once

#include <vector>

#include "common/api/constraints.h"
#include "common/api/meta.h"
#include "common/api/resources.h"

namespace slotwarden {

struct Node {
  static constexpr const char* kApiVersion = "v1";
  static constexpr const char* kKind = "Node";
  static constexpr const char* kPlural = "nodes";

  ObjectMeta meta;
  Labels labels;
  std::vector<Taint> taints;
  bool cordoned = false;
  bool ready = true;        // A manifest without a Ready condition counts as ready.
  std::string pressure;     // "MemoryPressure", "DiskPressure" or "PIDPressure" while kubelet says so.
  Resources capacity;       // Without the pod count.
  Resources allocatable;    // Without the pod count. The capacity, if a manifest gives only that.
  int64_t most_pods = 110;  // kubelet's default, for a manifest that leaves it out.
  std::string runtime;      // Such as "containerd://1.7.20".
};

void from_json(const nlohmann::json& json, Node& node);

}  // namespace slotwarden
