#pragma once

#include "operator/negotiator/pool.h"

// What the nodes have to say about one autocluster, whatever the quotas. Each answer is worked out once for
// each version of the pool.
namespace slotwarden::negotiator {

// kNoNodes, kNoMatchingNode or kTooLarge if that would keep it out even with nothing running anywhere.
// Otherwise kInsufficientResources, or kQueued if there is room.
WaitReason reason_from_nodes(Pool& pool, Autocluster& task, Time now);

// How many nodes each check rules out, which node misses by least, and a message and remedy that go by that
// node. The reason is left empty.
const Waiting& details_from_nodes(Pool& pool, Autocluster& task, Time now);

}  // namespace slotwarden::negotiator
