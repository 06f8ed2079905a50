#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/api/job_status.h"
#include "common/api/resources.h"
#include "operator/admission/rules.h"

namespace slotwarden::admission {

// What its namespace means for the pods of one job. By default, nothing.
struct Terms {
  Rules rules;
  Resources smallest_slot;
  Resources largest_slot{MilliCpu{kLargestQuantity}, Bytes{kLargestQuantity}};
  std::vector<std::string> claims;
  std::optional<Waiting> unusable_claim;  // kube-scheduler would bind none of its pods.

  bool operator==(const Terms&) const = default;
};

}  // namespace slotwarden::admission
