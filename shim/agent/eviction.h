#pragma once

#include <string>
#include <vector>

#include "common/api/quantity.h"
#include "common/api/time.h"

// When to evict, whom, and how fast. Everything here is pure.
namespace slotwarden::agent {

// Amounts of available memory, from the highest to the lowest.
struct EvictionThresholds {
  Bytes restore;  // An eviction frees enough to get back here.
  Bytes evict;    // Below this, tasks are asked to stop.
  Bytes kill;     // By here they are killed.
};

// Matching fills a node up to its reserve, so `evict` is below the reserve: a task that merely uses what it
// was promised is safe. However small the reserve, `kill` is above kubelet's default threshold of 100Mi.
EvictionThresholds eviction_thresholds(Bytes reserve);

// All of `longest` at the eviction threshold, nothing at the kill threshold, and in proportion between them.
Duration grace_period(Bytes available, const EvictionThresholds& thresholds, Duration longest);

// How long the node may go unmeasured: a second, and less once a fast allocator could reach the threshold
// sooner.
Duration sampling_interval(Bytes available, const EvictionThresholds& thresholds);

// A pod, or a container that belongs to none.
struct Candidate {
  std::string key;
  Bytes use;
  double work = 0;  // Seconds of work that would have to be done again.
};

// The keys of the fewest candidates that free `shortage` together, preferring those with least work to lose.
// All of them if that is not enough.
std::vector<std::string> choose_victims(std::vector<Candidate> candidates, Bytes shortage);

}  // namespace slotwarden::agent
