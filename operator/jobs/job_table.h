#pragma once

#include <list>

#include "operator/jobs/status_writer.h"

namespace slotwarden::jobs {

// All the SlotJobs. It tells the negotiator what each wants, and keeps each one's status, waiting reason,
// holds, dependencies and time to live. Their pods are the business of Attempts.
class JobTable {
 public:
  struct Listener {
    std::function<void(Job&)> respecified;  // Or first seen.
    // The job is about to be forgotten. `take_pods`: it is gone, and nobody asked for its pods to stay.
    std::function<void(Job&, bool take_pods)> leaving;
    std::function<void(Job&, const std::vector<std::string>& attempts)> outcomes_stored;
  };

  JobTable(Context& context, Listener listener);

  void set(SlotJob object);
  void remove(const std::string& key, bool take_pods);
  void policies_changed();
  void resource_quota_changed(const std::string& ns);

  Job* find(const std::string& key);
  // Its ledger has changed, so its demand and its status may have.
  void touch(Job& job);
  // Only its status may have.
  void mark(Job& job) { writer_.mark(job); }
  // The negotiator has placed one of its tasks, and has already taken that off its demand.
  void placed(Job& job);

  // The API server will not take the job's pods for now. It is tried again later, a pod at a time.
  void halt(Job& job, Waiting why);
  // kube-scheduler will not bind its pods to this node, or kubelet will not take them.
  void avoid(Job& job, const std::string& node, Waiting why);
  // Keeps the jobs of one Job::work off a node, or lets them back.
  void shun(const std::string& work, const std::string& node, bool shunned);
  // One of its pods has been bound.
  void encourage(Job& job);

  // Before and after each cycle.
  void publish_demands();
  void flush_statuses(bool pool_changed);

  void describe(metrics::Registry& scrape) const;

 private:
  void link(const Job& job, bool linked);
  void check(Job& job);
  void check_dependents(const std::string& key);
  void apply_release(Job& job, const std::string& release);
  Brake& brake(Job& job, Waiting why);
  void resume(Job& job);
  void publish_demand(Job& job);
  std::optional<Waiting> why_waiting(Job& job);
  JobStatus render(Job& job);
  void stored(Job& job, const JobStatus& before, const std::vector<std::string>& attempts);
  void await_expiry(Job& job, Duration at_least);
  void explain();

  Context& context_;
  Listener listener_;
  JobMap jobs_;
  std::map<std::string, std::set<std::string>> dependents_;  // Keys, by the key that they run after.
  std::set<std::string> stale_demands_;
  std::set<std::string> stale_dependencies_;
  std::map<std::string, std::list<std::string>> halted_;  // By namespace, longest halted first.
  std::map<std::string, std::set<std::string>> shunned_;  // Nodes, by Job::work.
  bool pool_changed_ = false;
  std::string reworded_;  // The job whose waiting message was last refreshed.
  StatusWriter writer_;
  pool::Outbox deletions_;
  pool::Debounce explanations_;
};

}  // namespace slotwarden::jobs
