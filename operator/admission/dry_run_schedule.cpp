#include "operator/admission/dry_run_schedule.h"

#include <algorithm>

namespace slotwarden::admission {
namespace {

constexpr Duration kLongestPause = std::chrono::minutes(5);
constexpr Duration kGapBetweenDryRuns = std::chrono::milliseconds(50);

}  // namespace

void DryRunSchedule::back_off(const std::string& job, Time now) {
  int& pauses = pauses_[job];
  const Duration pause = std::min<Duration>(std::chrono::seconds(1 << pauses), kLongestPause);
  if (pause < kLongestPause) ++pauses;
  turns_.set(job, now + pause);
}

void DryRunSchedule::restart(const std::string& job) {
  pauses_.erase(job);
  turns_.set(job, kAtOnce);
}

void DryRunSchedule::forget(const std::string& job) {
  pauses_.erase(job);
  turns_.cancel(job);
}

std::optional<std::string> DryRunSchedule::take_next(Time now) {
  if (now < not_before_) return std::nullopt;
  std::vector<std::string> due = turns_.take_due(now);
  if (due.empty()) return std::nullopt;
  not_before_ = now + kGapBetweenDryRuns;
  // The others are given their turns now, so that each is taken out only once more.
  for (size_t each = 1; each < due.size(); ++each)
    turns_.set(due[each], now + kGapBetweenDryRuns * static_cast<int64_t>(each));
  return std::move(due.front());
}

std::optional<Time> DryRunSchedule::next_deadline() const {
  const std::optional<Time> next = turns_.next();
  return next ? std::optional(std::max(*next, not_before_)) : std::nullopt;
}

}  // namespace slotwarden::admission
