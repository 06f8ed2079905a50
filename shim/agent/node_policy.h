#pragma once

#include <vector>

#include "common/api/node.h"
#include "common/api/slot_policy.h"
#include "shim/slot/policy.h"

namespace slotwarden::agent {

// The policy that applies to `node`, or the defaults, with every percentage worked out. `total` is the
// node's memory as the report gives it. Pure.
slot::Policy resolve_policy(const Node& node, const std::vector<SlotPolicy>& policies, Bytes total);

}  // namespace slotwarden::agent
