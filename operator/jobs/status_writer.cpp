#include "operator/jobs/status_writer.h"

#include "common/api/fields.h"
#include "common/runtime/log.h"

namespace slotwarden::jobs {
namespace {

constexpr size_t kMostStatusWrites = 16;

// The server handles the whole object at each write, so a job with many items is written less often.
runtime::Clock::duration gap_between_writes(const Job& job) {
  return std::chrono::milliseconds(250 + job.spec().items.size() / 20 + job.attempts.size() / 10);
}

// A pool that changes all the time must not rewrite every waiting job for the sake of its figures.
bool differs_only_in_figures(JobStatus status, const JobStatus& stored) {
  if (!status.waiting || !stored.waiting || status.waiting->reason != stored.waiting->reason) return false;
  status.waiting = stored.waiting;
  status.conditions = stored.conditions;
  return status == stored;
}

struct Written {
  ObjectMeta meta;
};

void from_json(const nlohmann::json& json, Written& written) {
  read(json, "metadata", written.meta);
}

kube::Request status_update(const ObjectMeta& meta, const JobStatus& status) {
  nlohmann::json object;
  put(object, "apiVersion", SlotJob::kApiVersion);
  put(object, "kind", SlotJob::kKind);
  put(object["metadata"], "name", meta.name);
  put(object["metadata"], "uid", meta.uid);
  // So that a deposed leader's late write cannot undo its successor's.
  put(object["metadata"], "resourceVersion", meta.resource_version);
  put(object, "status", status);
  return kube::update({kube::kSlotJobs, meta.ns, meta.name, "status"}, serialize(object));
}

}  // namespace

bool is_later_version(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() > b.size() : a > b;
}

void StatusWriter::mark(Job& job) {
  if (!std::exchange(job.dirty, true) && !job.writing) enqueue(job);
}

void StatusWriter::enqueue(Job& job) {
  job.write_timer = context_.loop.at(job.written + gap_between_writes(job), [this, &job] {
    (job.attempts.empty() ? routine_ : urgent_).push_back(job.meta.key());
    context_.wake();
  });
}

void StatusWriter::flush() {
  while (in_flight_ < kMostStatusWrites && !(urgent_.empty() && routine_.empty())) {
    // Running jobs go first, but never take the last place, or a busy pool would starve new jobs of a status.
    const bool routine = urgent_.empty() || (!routine_.empty() && in_flight_ + 1 == kMostStatusWrites);
    std::deque<std::string>& queue = routine ? routine_ : urgent_;
    const auto job = jobs_.find(queue.front());
    queue.pop_front();
    if (job != jobs_.end() && job->second.dirty && !job->second.writing) write(job->second);
  }
}

void StatusWriter::write(Job& job) {
  job.dirty = false;
  job.ledger.begin_save();
  std::vector<std::string> attempts = std::exchange(job.unsaved, {});
  JobStatus status = listener_.render(job);
  if (status == job.stored ||
      (!std::exchange(job.reword, false) && differs_only_in_figures(status, job.stored))) {
    return finish(job, job.stored, attempts);
  }
  job.writing = true;
  ++in_flight_;
  kube::Request request = status_update(job.meta, status);
  context_.client.send(std::move(request),
                       [this, key = job.meta.key(), uid = job.meta.uid, status = std::move(status),
                        attempts = std::move(attempts)](const kube::Response& response) mutable {
                         --in_flight_;
                         context_.wake();
                         const auto found = jobs_.find(key);
                         if (found == jobs_.end() || found->second.meta.uid != uid) return;
                         Job& written = found->second;
                         written.writing = false;
                         written.written = runtime::Clock::now();
                         if (!response.ok()) return retry(written, response, attempts);
                         const std::string version = response.as<Written>().meta.resource_version;
                         if (is_later_version(version, written.meta.resource_version))
                           written.meta.resource_version = version;
                         if (written.dirty) enqueue(written);
                         finish(written, std::move(status), attempts);
                       });
}

void StatusWriter::finish(Job& job, JobStatus status, const std::vector<std::string>& attempts) {
  job.ledger.end_save();
  const JobStatus before = std::exchange(job.stored, std::move(status));
  listener_.stored(job, before, attempts);
}

// After a conflict the watch brings the version to write against. The failed write may yet have landed, so
// what is stored is no longer known, and the next write must not be skipped.
void StatusWriter::retry(Job& job, const kube::Response& response, const std::vector<std::string>& attempts) {
  job.unsaved.insert(job.unsaved.end(), attempts.begin(), attempts.end());
  job.stored.observed_generation = 0;
  if (!response.conflict() && !response.not_found()) {
    runtime::log_warning("cannot store a job's status",
                         {{"job", job.meta.key()}, {"error", response.message}});
  }
  if (!response.conflict() && !response.not_found() &&
      (!response.transient() || response.message.find("too large") != std::string::npos)) {
    context_.events.record(job.subject(), kube::EventType::kWarning, "StatusNotStored", response.message);
    job.written += std::chrono::seconds(30);
  }
  job.dirty = true;
  enqueue(job);
}

}  // namespace slotwarden::jobs
