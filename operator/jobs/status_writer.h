#pragma once

#include <deque>

#include "operator/jobs/context.h"
#include "operator/jobs/job.h"

namespace slotwarden::jobs {

// Stores the jobs' statuses: one write at a time for each job, which carries all that has happened since the
// one before, and none if nothing has.
class StatusWriter {
 public:
  struct Listener {
    std::function<JobStatus(Job&)> render;
    // The status is stored, with the outcomes of these attempts. `before` is the one that it replaced.
    std::function<void(Job&, const JobStatus& before, const std::vector<std::string>& attempts)> stored;
  };

  StatusWriter(Context& context, JobMap& jobs, Listener listener)
      : context_(context), jobs_(jobs), listener_(std::move(listener)) {}

  // The job's status may have changed.
  void mark(Job& job);
  // Call it after each cycle, so that a new job's first status already says where it stands.
  void flush();

 private:
  void enqueue(Job& job);
  void write(Job& job);
  void finish(Job& job, JobStatus status, const std::vector<std::string>& attempts);
  void retry(Job& job, const kube::Response& response, const std::vector<std::string>& attempts);

  Context& context_;
  JobMap& jobs_;
  Listener listener_;
  std::deque<std::string> urgent_;  // Jobs with outcomes to store, which hold up pods and retries.
  std::deque<std::string> routine_;
  size_t in_flight_ = 0;
};

// Whether resourceVersion `a` is later than `b`. They are decimal counters.
bool is_later_version(const std::string& a, const std::string& b);

}  // namespace slotwarden::jobs
