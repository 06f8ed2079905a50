#pragma once

#include <chrono>
#include <vector>

#include "operator/negotiator/negotiator.h"

namespace slotwarden::negotiator {

// When the first cycle runs. Every job was submitted in the day before.
inline constexpr Time kStart{std::chrono::hours(500'000)};

// An empty pool, and a queue that would fill it about 13 times.
struct Workload {
  std::vector<QuotaGroup> groups;  // A parent comes before its children.
  std::vector<Offer> offers;
  std::vector<Demand> demands;  // Each has one batch.
};

// At 100 percent: 5,000 nodes of 32 cores, and 1,000,000 tasks of 200 shapes in 100,000 jobs of 1,000
// submitters in 100 groups. The same size always gives the same workload.
Workload make_workload(int percent);

}  // namespace slotwarden::negotiator
