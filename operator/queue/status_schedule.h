#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "common/api/deadlines.h"
#include "operator/queue/job.h"

namespace slotwarden::queue {

// Says whose status to store next. A job has one write at a time, which carries all that has happened since
// the one before, and a pause between them that grows with its size. Only so many are in flight in all.
class StatusSchedule {
 public:
  // The job's status may have changed.
  void request(const Job& job, const RunSummary& runs);
  // The key of a job whose turn has come. Follow it with `skipped` or `answered`.
  std::optional<std::string> take_next(Time now);
  // There was nothing to write.
  void skipped(const ObjectMeta& job);
  // The pause before the job's next write counts from `when`. The job may have been forgotten meanwhile.
  void answered(const ObjectMeta& job, Time when);
  void forget(const ObjectMeta& job);

  Time last_answered(const ObjectMeta& job) const;
  // When `take_next` next has a job, unless an answer comes first.
  std::optional<Time> next_deadline() const { return pauses_.next(); }

 private:
  struct Entry {
    std::string key;
    bool requested = false;
    bool in_flight = false;
    bool urgent = false;  // It has runs, whose pods and retries wait for their outcomes to be stored.
    Duration pause{};
    Time answered;
  };

  Entry* end_write(const ObjectMeta& job);

  // All by the jobs' UIDs.
  std::unordered_map<std::string, Entry> entries_;
  Deadlines<std::string> pauses_;
  std::deque<std::string> urgent_;
  std::deque<std::string> routine_;
  size_t in_flight_ = 0;
};

}  // namespace slotwarden::queue
