#include "operator/negotiator/snapshot.h"

#include <algorithm>

#include "operator/negotiator/dependencies.h"

namespace slotwarden::negotiator {
namespace {

template <class T>
std::map<std::string, const T*> by_key(const std::vector<T>& objects) {
  std::map<std::string, const T*> index;
  for (const T& object : objects) index[object.meta.key()] = &object;
  return index;
}

template <class T>
const T* look_up(const std::map<std::string, const T*>& index, const std::string& key) {
  const auto found = index.find(key);
  return found == index.end() ? nullptr : found->second;
}

Offer offer_in(const Snapshot& snapshot, const Node& node, const NodeReport* report,
               const std::vector<Occupant>& occupants) {
  const SlotPolicy* policy = policy_for(node.labels, snapshot.policies);
  NodeFacts facts{.node = &node, .policy = policy != nullptr ? &policy->spec : nullptr};
  const ReportStatus healthy{
      .time = snapshot.now, .hook_ready = true, .memory = {.headroom = node.allocatable.memory}};
  if (report != nullptr) {
    const ReportStatus& status = report->status;
    facts.report = &status;
    facts.report_is_stale = status.time && snapshot.now - *status.time > snapshot.report_max_age;
    if (status.backoff && status.backoff->until > snapshot.now) facts.backoff = status.backoff->message;
  } else if (snapshot.assume_healthy) {
    facts.report = &healthy;
  }
  return make_offer(facts, occupants);
}

// Why the job's idle tasks are not ready to start, whatever room there is.
std::optional<Waiting> reason_to_set_aside(const SlotJob& job,
                                           const std::map<std::string, const SlotJob*>& jobs) {
  if (job.spec.hold) {
    return Waiting{.reason = "HeldByUser",
                   .message = "spec.hold is set",
                   .remedy = "kubectl slot release " + job.meta.name + " -n " + job.meta.ns};
  }
  if (!job.spec.pod.problem.empty()) {
    return Waiting{
        .reason = "CannotStart", .message = job.spec.pod.problem, .remedy = "correct the template"};
  }
  const auto find = [&](const std::string& name) -> std::optional<AfterFacts> {
    const SlotJob* other = look_up(jobs, job.meta.ns + "/" + name);
    if (other == nullptr) return std::nullopt;
    return AfterFacts{other->spec.after, other->status.after_completed, other->status.phase};
  };
  return check_dependencies(job.meta.name, find).waiting;
}

// Idle tasks by the memory that they ask for, the largest first: those have been tried already.
std::map<Bytes, IndexSet, std::greater<>> idle_by_size(const SlotJob& job, IndexSet idle) {
  std::map<Bytes, IndexSet, std::greater<>> sizes;
  for (const Retry& retry : job.status.retries) {
    if (retry.memory <= job.spec.memory) continue;
    IndexSet not_idle = retry.tasks;
    not_idle.erase(idle);
    IndexSet raised = retry.tasks;
    raised.erase(not_idle);
    idle.erase(raised);
    if (!raised.empty()) sizes[retry.memory].insert(raised);
  }
  if (!idle.empty()) sizes[job.spec.memory] = std::move(idle);
  return sizes;
}

void add_job(Rehearsal& rehearsal, const SlotJob& job, const std::vector<const Pod*>& pods,
             const std::map<std::string, const SlotJob*>& jobs) {
  IndexSet idle = job.unfinished();
  Demand demand = demand_of(job.meta, job.spec);
  for (const Pod* pod : pods) {
    // An outcome that the job's status does not have yet.
    if (!pod->ended() || pod->task->has_finalizer) idle.erase(pod->task->index);
    if (pod->ended()) continue;
    rehearsal.running[rehearsal.negotiator.add_running(running_task_of(job.spec, *pod))] = pod;
    if (demand.may_start > 0) --*demand.may_start;
  }
  const bool is_over = job.status.phase == JobPhase::kCompleted || job.status.phase == JobPhase::kFailed;
  if (idle.empty() || is_over || job.meta.deletion_requested) return;
  if (auto waiting = reason_to_set_aside(job, jobs)) {
    rehearsal.set_aside[job.meta.key()] = std::move(*waiting);
    rehearsal.batches[job.meta.key()] = {std::move(idle)};
    return;
  }
  for (auto& [memory, tasks] : idle_by_size(job, std::move(idle))) {
    demand.batches.push_back({{job.spec.cpus, memory, job.spec.pod.extended}, tasks.size()});
    rehearsal.batches[job.meta.key()].push_back(std::move(tasks));
  }
  rehearsal.negotiator.set_demand(demand);
}

}  // namespace

Rehearsal rehearse(const Snapshot& snapshot, const Options& options) {
  Rehearsal rehearsal{Negotiator(options)};
  const auto jobs = by_key(snapshot.jobs);
  const auto reports = by_key(snapshot.reports);

  std::map<std::string, std::vector<Occupant>> occupants;
  std::map<const SlotJob*, std::vector<const Pod*>> pods;
  for (const Pod& pod : snapshot.pods) {
    occupants[pod.place()].push_back(occupant_of(pod));
    const SlotJob* job = pod.task ? look_up(jobs, pod.meta.ns + "/" + pod.task->job) : nullptr;
    if (job != nullptr && (job->meta.uid.empty() || job->meta.uid == pod.task->job_uid))
      pods[job].push_back(&pod);
  }
  for (const Node& node : snapshot.nodes) {
    rehearsal.negotiator.set_node(
        offer_in(snapshot, node, look_up(reports, node.meta.name), occupants[node.meta.name]));
  }
  rehearsal.negotiator.set_groups(snapshot.groups);
  for (const auto& [key, job] : jobs) add_job(rehearsal, *job, pods[job], jobs);
  return rehearsal;
}

}  // namespace slotwarden::negotiator
