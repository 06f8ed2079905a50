#include "operator/queue/status_schedule.h"

#include <algorithm>

namespace slotwarden::queue {
namespace {

constexpr size_t kMostWritesInFlight = 16;
constexpr Duration kShortestPause{250};
// The API server, etcd and every watcher handle the whole object at each write.
constexpr int64_t kBytesEachMillisecond = 256;

}  // namespace

void StatusSchedule::request(const Job& job, const RunSummary& runs) {
  Entry& entry = entries_[job.meta().uid];
  entry.key = job.meta().key();
  entry.urgent = runs.runs > 0;
  entry.pause = std::max(kShortestPause, Duration(job.stored_size().value / kBytesEachMillisecond));
  if (!std::exchange(entry.requested, true) && !entry.in_flight) {
    pauses_.set(job.meta().uid, entry.answered + entry.pause);
  }
}

std::optional<std::string> StatusSchedule::take_next(Time now) {
  for (std::string& uid : pauses_.take_due(now)) {
    (entries_.at(uid).urgent ? urgent_ : routine_).push_back(std::move(uid));
  }
  while (in_flight_ < kMostWritesInFlight && !(urgent_.empty() && routine_.empty())) {
    // Running jobs go first, but never take the last place, or a busy pool would starve new jobs of a status.
    const bool routine = urgent_.empty() || (!routine_.empty() && in_flight_ + 1 == kMostWritesInFlight);
    std::deque<std::string>& waiting = routine ? routine_ : urgent_;
    const auto found = entries_.find(waiting.front());
    waiting.pop_front();
    if (found == entries_.end()) continue;
    found->second.requested = false;
    found->second.in_flight = true;
    ++in_flight_;
    return found->second.key;
  }
  return std::nullopt;
}

StatusSchedule::Entry* StatusSchedule::end_write(const ObjectMeta& job) {
  --in_flight_;
  const auto found = entries_.find(job.uid);
  if (found == entries_.end()) return nullptr;
  found->second.in_flight = false;
  return &found->second;
}

void StatusSchedule::skipped(const ObjectMeta& job) {
  end_write(job);
}

void StatusSchedule::answered(const ObjectMeta& job, Time when) {
  Entry* entry = end_write(job);
  if (entry == nullptr) return;
  entry->answered = when;
  if (entry->requested) pauses_.set(job.uid, when + entry->pause);
}

void StatusSchedule::forget(const ObjectMeta& job) {
  entries_.erase(job.uid);
  pauses_.cancel(job.uid);
}

Time StatusSchedule::last_answered(const ObjectMeta& job) const {
  const auto found = entries_.find(job.uid);
  return found == entries_.end() ? Time() : found->second.answered;
}

}  // namespace slotwarden::queue
