#include "operator/negotiator/job_queue.h"

#include <tuple>

namespace slotwarden::negotiator {

bool QueuedJob::goes_before(const QueuedJob& other) const {
  return std::tie(other.priority, created, key) < std::tie(priority, other.created, other.key);
}

bool QueuedJob::has_unreserved(const Autocluster& autocluster) const {
  int64_t waiting = 0;
  for (const Tasks& batch : batches) waiting += batch.autocluster.get() == &autocluster ? batch.count : 0;
  return may_start > std::ssize(reserved) && waiting > std::ranges::count(reserved, &autocluster);
}

void JobQueue::add(QueuedJob& job) {
  for (size_t index = 0; index < job.batches.size(); ++index) {
    const auto& [autocluster, count] = job.batches[index];
    if (count > 0 && job.may_start > 0) set_queued({&job, index, autocluster.get()}, true);
  }
}

void JobQueue::remove(QueuedJob& job) {
  for (size_t index = 0; index < job.batches.size(); ++index) {
    set_queued({&job, index, job.batches[index].autocluster.get()}, false);
  }
}

void JobQueue::set_queued(const QueuedBatch& batch, bool queued) {
  std::set<QueuedBatch>& alike = batches_[batch.autocluster];
  const auto place_of_head = [&] { return std::lower_bound(heads_.begin(), heads_.end(), *alike.begin()); };
  if (!alike.empty()) {
    heads_.erase(place_of_head());
    --batch.autocluster->queues;
  }
  if (queued) {
    alike.insert(batch);
  } else {
    alike.erase(batch);
  }
  if (alike.empty()) {
    batches_.erase(batch.autocluster);
  } else {
    heads_.insert(place_of_head(), *alike.begin());
    ++batch.autocluster->queues;
  }
}

const QueuedBatch* JobQueue::first_unreserved(const QueuedBatch& head) const {
  for (const QueuedBatch& batch : batches_.at(head.autocluster)) {
    if (batch.job->has_unreserved(*head.autocluster)) return &batch;
  }
  return nullptr;
}

}  // namespace slotwarden::negotiator
