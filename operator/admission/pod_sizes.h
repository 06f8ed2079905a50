#pragma once

#include <optional>
#include <vector>

#include "common/api/resources.h"
#include "operator/admission/pod_shape.h"
#include "operator/admission/rules.h"

// Turns a slot into requests and limits that its namespace admits. docs/namespaces.md has the policy.
//
// Whatever the rules, the pod requests its slot and is limited to the slot's memory. It is also Burstable,
// because CPU weights compare only within one QoS class.
namespace slotwarden::admission {

// The `resources` of a container, or of the pod itself.
struct Size {
  MilliCpu cpu_request;
  std::optional<MilliCpu> cpu_limit;
  Bytes memory_request;
  Bytes memory_limit;

  bool operator==(const Size&) const = default;
};

struct PodSizes {
  std::vector<Size> containers;  // As in PodShape.
  std::optional<Size> pod;
};

// The CPU and memory of the slots that the rules admit.
Resources smallest_slot(const PodShape& shape, const Rules& rules);
Resources largest_slot(const PodShape& shape, const Rules& rules);

// A slot outside those bounds is written as it is, so that the API server's refusal names the rule.
PodSizes size_pod(const PodShape& shape, const Rules& rules, const Resources& slot);

}  // namespace slotwarden::admission
