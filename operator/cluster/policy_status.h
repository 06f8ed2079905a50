#pragma once

#include <vector>

#include "common/api/node.h"
#include "common/api/slot_policy.h"

namespace slotwarden::cluster {

// The status that each policy should have, in the same order: how many nodes it applies to, and whether its
// slots fit them.
std::vector<PolicyStatus> policy_statuses(const std::vector<SlotPolicy>& policies,
                                          const std::vector<const Node*>& nodes, Time now);

}  // namespace slotwarden::cluster
