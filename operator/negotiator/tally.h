#pragma once

#include <optional>

#include "common/api/job_status.h"
#include "operator/negotiator/pool.h"

// What the nodes have to say about one shape. Each answer is worked out once for each version of the pool.
namespace slotwarden::negotiator {

// What would keep it out even if nothing ran anywhere: kNoNodes, kNoMatchingNode, kTooLarge or nothing.
std::optional<WaitReason> obstacle_to(Pool& pool, Shape& shape);

// How many nodes each condition rules out, which node misses by least, and a message and remedy that go by
// that node. The reason is left empty.
const Waiting& tally_of(Pool& pool, Shape& shape, Time now);

}  // namespace slotwarden::negotiator
