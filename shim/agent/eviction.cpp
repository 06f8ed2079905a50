#include "shim/agent/eviction.h"

#include <algorithm>
#include <tuple>

namespace slotwarden::agent {
namespace {

constexpr Bytes kLowestKillThreshold = kMiB * 112;
constexpr Bytes kLowestEvictionThreshold = kMiB * 160;
constexpr Bytes kFastestGrowthPerMillisecond = kMiB * 2;

// The most that `count` of `by_use` (largest first) can free without the one at `skipped`.
Bytes most_freed(const std::vector<Candidate>& by_use, size_t count, size_t skipped) {
  Bytes sum;
  for (size_t i = 0; i < by_use.size() && count > 0; ++i) {
    if (i == skipped) continue;
    sum += by_use[i].use;
    --count;
  }
  return sum;
}

// Of those that `others` more could bring up to `shortage`, the one with least work. The largest always can.
size_t cheapest_sufficient(const std::vector<Candidate>& by_use, size_t others, Bytes shortage) {
  size_t best = 0;
  for (size_t i = 1; i < by_use.size(); ++i) {
    if (by_use[i].use + most_freed(by_use, others, i) < shortage) break;
    if (by_use[i].work < by_use[best].work) best = i;
  }
  return best;
}

}  // namespace

EvictionThresholds eviction_thresholds(Bytes reserve) {
  const Bytes evict = std::max(reserve * 3 / 4, kLowestEvictionThreshold);
  return {.restore = std::max(reserve, evict * 4 / 3),
          .evict = evict,
          .kill = std::max(evict / 3, kLowestKillThreshold)};
}

Duration grace_period(Bytes available, const EvictionThresholds& thresholds, Duration longest) {
  const double left = static_cast<double>((available - thresholds.kill).value) /
                      static_cast<double>((thresholds.evict - thresholds.kill).value);
  return std::chrono::duration_cast<Duration>(longest * std::clamp(left, 0.0, 1.0));
}

Duration sampling_interval(Bytes available, const EvictionThresholds& thresholds) {
  const Duration until_threshold((available - thresholds.evict).value / kFastestGrowthPerMillisecond.value);
  return std::clamp(until_threshold, Duration(100), Duration(1000));
}

std::vector<std::string> choose_victims(std::vector<Candidate> candidates, Bytes shortage) {
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return std::tie(b.use, a.work, a.key) < std::tie(a.use, b.work, b.key);
  });
  size_t needed = 0;
  for (Bytes sum; sum < shortage && needed < candidates.size(); ++needed) sum += candidates[needed].use;

  std::vector<std::string> victims;
  for (; needed > 0; --needed) {
    const auto victim =
        candidates.begin() + static_cast<ptrdiff_t>(cheapest_sufficient(candidates, needed - 1, shortage));
    shortage -= victim->use;
    victims.push_back(std::move(victim->key));
    candidates.erase(victim);
  }
  return victims;
}

}  // namespace slotwarden::agent
