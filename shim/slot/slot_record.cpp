#include "shim/slot/slot_record.h"

#include <algorithm>
#include <ctime>

namespace slotwarden::slot {

Uptime uptime() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return std::chrono::duration_cast<Uptime>(std::chrono::seconds(now.tv_sec) +
                                            std::chrono::nanoseconds(now.tv_nsec));
}

Evidence merged(Evidence known, const Evidence& news) {
  known.oom_kills = std::max(known.oom_kills, news.oom_kills);
  known.limit_kills = std::max(known.limit_kills, news.limit_kills);
  known.refused_forks = std::max(known.refused_forks, news.refused_forks);
  if (known.killed_process.empty()) known.killed_process = news.killed_process;
  if (!known.use_at_kill) known.use_at_kill = news.use_at_kill;
  if (news.peak && (!known.peak || news.peak->total() > known.peak->total())) known.peak = news.peak;
  known.high_water = std::max(known.high_water, news.high_water);
  known.cpu_time = std::max(known.cpu_time, news.cpu_time);
  // A task that had already ended was not evicted, and must not be run again.
  if (!known.cause && !known.ended) known.cause = news.cause;
  if (!known.ended) known.ended = news.ended;
  known.started = std::max(known.started, news.started);
  if (!known.wait_status) known.wait_status = news.wait_status;
  if (!known.stop_signal) known.stop_signal = news.stop_signal;
  known.repairs += news.repairs;
  for (const cgroup::Drift& item : news.drift) {
    std::erase_if(known.drift, [&](const cgroup::Drift& old) { return old.file == item.file; });
    known.drift.push_back(item);
  }
  return known;
}

}  // namespace slotwarden::slot
