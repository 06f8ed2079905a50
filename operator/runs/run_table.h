#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/api/deadlines.h"
#include "operator/queue/job.h"
#include "operator/runs/run.h"

namespace slotwarden::runs {

// All the runs, by their keys. They change only through here, which keeps the counts and says which are due
// for a step.
class RunTable {
 public:
  const Run* find(const std::string& key) const;
  const Run* find_booking(negotiator::TaskId id) const;

  // No run may have its key.
  void add(Run run);
  // An event for a run that does not exist is ignored.
  void apply(const std::string& key, Event event);
  void erase(const std::string& key);

  // The runs that have had an event, or whose `look_again` has come. Give each its step.
  std::vector<std::string> take_due(Time now) { return due_.take_due(now); }
  Step advance(const std::string& key, const RunFacts& facts);
  std::optional<Time> next_deadline() const { return due_.next(); }

  // Keys.
  std::vector<std::string> of_job(const std::string& job_uid) const;
  std::vector<std::string> on_node(const std::string& node) const;

  // The earliest run after this serial number whose pod is yet to be sent, or null.
  const Run* first_placed(uint64_t after = 0) const;
  // How many have been placed and still wait to see their pods.
  size_t without_pod() const { return without_pod_; }
  // How many creations are in flight, in all and for one job.
  size_t creating() const { return creating_; }
  size_t creating(const std::string& job_uid) const;
  // How many of a job's pods have been sent and have not ended.
  int32_t sent(const std::string& job_uid) const;
  queue::RunSummary summary(const std::string& job_uid) const;

 private:
  struct JobRuns {
    std::set<std::string> keys;
    int32_t unbound = 0;
    int32_t sent = 0;
    size_t creating = 0;
    std::map<TaskIndex, std::string> slow_starts;
    std::map<TaskIndex, std::string> stop_refusals;
  };

  // Counts the run in as it is now, with 1, or out again, with -1.
  void count(const Run& run, int sign);

  std::unordered_map<std::string, Run> runs_;
  std::unordered_map<std::string, JobRuns> by_job_;
  std::unordered_map<negotiator::TaskId, const Run*> by_booking_;
  std::map<uint64_t, const Run*> placed_;  // By serial number.
  uint64_t serials_ = 0;
  size_t without_pod_ = 0;
  size_t creating_ = 0;
  Deadlines<std::string> due_;
};

}  // namespace slotwarden::runs
