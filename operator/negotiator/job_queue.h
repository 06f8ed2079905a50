#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "operator/negotiator/autocluster.h"

namespace slotwarden::negotiator {

struct SubmitterAccount;

// A job's Demand, less what has started since, and what the negotiator remembers about the job.
struct QueuedJob {
  struct Tasks {
    std::shared_ptr<Autocluster> autocluster;
    int32_t count = 0;
  };

  std::string key;
  SubmitterAccount* submitter = nullptr;
  int32_t priority = 0;
  Time created;
  int32_t may_start = 0;  // It falls with every start, from INT32_MAX if the job has no limit.
  std::optional<int32_t> max_running;
  std::vector<Tasks> batches;
  std::vector<const Autocluster*> reserved;  // One for each of its reservations.

  // Since when others have been starting ahead of it. Starting a task, or reserving for one, clears it.
  std::optional<Time> overtaken_since;
  std::shared_ptr<Autocluster> overtaken;  // Of the task in question, while the job is in State::overtaken.
  Time reserve_not_before;

  std::optional<WaitReason> explained;  // As the last explanation had it.

  bool goes_before(const QueuedJob& other) const;
  // Whether it has a task of that autocluster that may start and has no reservation.
  bool has_unreserved(const Autocluster& autocluster) const;
};

// A batch with a task that may start.
struct QueuedBatch {
  QueuedJob* job = nullptr;
  size_t index = 0;                    // In the job's batches.
  Autocluster* autocluster = nullptr;  // Copied, so that a blocked batch is passed without reading its job.

  const QueuedJob::Tasks& tasks() const { return job->batches[index]; }
  bool operator<(const QueuedBatch& other) const {
    return job == other.job ? index < other.index : job->goes_before(*other.job);
  }
};

// One submitter's waiting tasks, by their jobs' priority, age and name, and then by batch.
class JobQueue {
 public:
  // A job is removed before it changes, and added again afterwards.
  void add(QueuedJob& job);
  void remove(QueuedJob& job);

  // The first batch of each autocluster, in order. If that one cannot start, none behind it can.
  const std::vector<QueuedBatch>& heads() const { return heads_; }
  // The first batch of a head's autocluster that has a task without a reservation, or null.
  const QueuedBatch* first_unreserved(const QueuedBatch& head) const;

 private:
  void set_queued(const QueuedBatch& batch, bool queued);

  std::map<const Autocluster*, std::set<QueuedBatch>> batches_;
  std::vector<QueuedBatch> heads_;
};

}  // namespace slotwarden::negotiator
