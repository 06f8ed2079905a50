#pragma once

#include "operator/jobs/job_table.h"
#include "operator/jobs/launcher.h"
#include "operator/jobs/sweeper.h"
#include "operator/jobs/triage.h"

namespace slotwarden::jobs {

// Follows every attempt from its placement to its stored outcome.
//
// An outcome is recorded only once the pod has ended or is gone, and the pod keeps its finalizer until that
// record is stored. So a task never has two live pods, and whenever the operator dies, its successor finds
// each outcome in the job's status, in the pod, or in both.
class Attempts {
 public:
  Attempts(Context& context, JobTable& jobs);

  // The negotiator's decisions. Take no more placements than there is `room` for.
  size_t room() const;
  void start(const negotiator::Placement& placement);
  void preempt(const negotiator::Preemption& preemption);
  // After each cycle. The first call ends the start-up, during which nothing is judged.
  void launch();

  // Every pod of the cluster. All jobs must have been listed before the first.
  void pod_changed(Pod pod);
  void pod_deleted(const std::string& ns, const std::string& name, std::optional<Pod> last);
  void node_lost(const std::string& node);

  void job_respecified(Job& job);
  void job_leaving(Job& job, bool take_pods);
  void outcomes_stored(Job& job, const std::vector<std::string>& keys);
  // The job exists but cannot be read. Its pods are left alone until it can be, or is gone.
  void set_unreadable(const std::string& job_uid, bool unreadable);

 private:
  Attempt& add(Job& job, PodOrder order);
  void dequeue(Attempt& attempt);
  void erase(Attempt& attempt);
  void withdraw(Attempt& attempt);
  void withdraw_staged(Job& job);
  void refused(Attempt& attempt, const Refusal& refusal, const std::string& digest);
  void meet(Pod pod);
  void take(Attempt& attempt, Pod pod);
  void advance(Attempt& attempt);
  void advance_each(const std::vector<std::string>& keys);
  void advance_orphan(Attempt& attempt);
  void supervise_live(Attempt& attempt);
  void await_pod(Attempt& attempt);
  void end(Attempt& attempt);
  void conclude(Attempt& attempt);
  void settle(const std::string& key, const Outcome& outcome);
  int running_elsewhere(const std::string& job, const std::string& node, Duration at_least);

  Context& context_;
  JobTable& jobs_;
  AttemptMap attempts_;
  std::unordered_map<negotiator::TaskId, std::string> by_id_;
  std::map<std::string, std::map<std::string, Pod>> unreadable_;  // Pods by key, by job UID.
  size_t queued_ = 0;
  bool started_ = false;
  Sweeper sweeper_;
  Triage triage_;
  Launcher launcher_;
};

}  // namespace slotwarden::jobs
