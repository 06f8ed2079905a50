// How attempts begin: placed and launched, or found as pods. attempts_end.cpp has how they end.
#include "operator/jobs/attempts.h"

#include "common/base/text.h"

namespace slotwarden::jobs {
namespace {

using Stage = Attempt::Stage;

// Placements that wait longer than the API server needs for this many would be made on old news.
constexpr size_t kMostQueued = 4096;

}  // namespace

Attempts::Attempts(Context& context, JobTable& jobs)
    : context_(context),
      jobs_(jobs),
      sweeper_(context),
      triage_(context, {.settled = std::bind_front(&Attempts::settle, this),
                        .decided = [this](const std::string& node) { launcher_.reconsider(node); },
                        .unwelcome =
                            [this](const std::string& key, const Outcome& outcome) {
                              Job& job = *jobs_.find(key);
                              withdraw_staged(job);
                              jobs_.avoid(job, outcome.node,
                                          {.reason = "Rejected", .message = outcome.message});
                            },
                        .shunned = std::bind_front(&JobTable::shun, &jobs),
                        .running_elsewhere = std::bind_front(&Attempts::running_elsewhere, this)}),
      launcher_(context, attempts_,
                {.admit = [this](const std::string& node) { return triage_.admit(node); },
                 .created =
                     [this](Attempt& attempt) {
                       attempt.stage = Stage::kLive;
                       advance(attempt);
                     },
                 .unwanted = std::bind_front(&Attempts::withdraw, this),
                 .refused = std::bind_front(&Attempts::refused, this)}) {}

size_t Attempts::room() const {
  return kMostQueued - std::min(queued_, kMostQueued);
}

void Attempts::dequeue(Attempt& attempt) {
  if (std::exchange(attempt.queued, false) && queued_-- == kMostQueued / 2) context_.wake();
}

Attempt& Attempts::add(Job& job, PodOrder order) {
  Attempt attempt{.ns = job.meta.ns,
                  .name = pod_name(job.meta, order.index, order.attempt),
                  .job = &job,
                  .job_uid = job.meta.uid,
                  .order = std::move(order)};
  const std::string key = attempt.key();
  job.attempts.insert(key);
  ++job.unbound;
  return attempts_.emplace(key, std::move(attempt)).first->second;
}

void Attempts::start(const negotiator::Placement& placement) {
  Job& job = *jobs_.find(placement.job);
  const Ledger::Start task = job.ledger.start(job.queue_keys.at(placement.batch));
  Attempt& attempt =
      add(job, {task.index, task.attempt, placement.node, placement.granted, placement.fixed_slot});
  attempt.id = placement.id;
  by_id_[attempt.id] = attempt.key();
  context_.pool.occupy(placement.node, {.ns = attempt.ns,
                                        .name = attempt.name,
                                        .requests = placement.granted,
                                        .is_task = true,
                                        .is_slot = true,
                                        .slot_memory = placement.granted.memory,
                                        .fixed_slot = placement.fixed_slot});
  attempt.queued = true;
  ++queued_;
  launcher_.stage(attempt);
  jobs_.placed(job);
  if (task.attempt > 0) return;
  context_.metrics
      .histogram("slotwarden_task_wait_seconds", "From a job's creation to the first placement of each task.",
                 {1, 10, 60, 600, 3600, 6 * 3600, 86400, 7 * 86400})
      .observe(std::chrono::duration<double>(wall_clock() - job.meta.created).count());
}

void Attempts::preempt(const negotiator::Preemption& preemption) {
  const auto key = by_id_.find(preemption.id);
  if (key == by_id_.end()) return;
  Attempt& attempt = attempts_.at(key->second);
  if (attempt.stage == Stage::kStaged) return withdraw(attempt);
  // Its work is done, and its companions are stopped shortly anyway.
  if (attempt.pod && task_has_ended(*attempt.pod->task)) return;
  if (!attempt.stop) attempt.stop = Stop{Reason::kPreempted, quoted_sentence(preemption.message)};
  advance(attempt);
}

void Attempts::launch() {
  if (!std::exchange(started_, true)) {
    std::vector<std::string> found;
    found.reserve(attempts_.size());
    for (const auto& [key, attempt] : attempts_) found.push_back(key);
    advance_each(found);
  }
  launcher_.pump();
}

void Attempts::withdraw(Attempt& attempt) {
  end(attempt);
  if (attempt.job != nullptr) attempt.job->ledger.unstart(attempt.order.index);
  erase(attempt);
}

void Attempts::withdraw_staged(Job& job) {
  for (const std::string& key : std::set(job.attempts)) {
    if (Attempt& attempt = attempts_.at(key); attempt.stage == Stage::kStaged) withdraw(attempt);
  }
}

void Attempts::refused(Attempt& attempt, const Refusal& refusal, const std::string& digest) {
  Job* job = attempt.job;
  withdraw(attempt);
  if (job == nullptr || job->ledger.digest() != digest) return;
  withdraw_staged(*job);
  if (!refusal.lasting) return jobs_.halt(*job, refusal.why);
  job->ledger.hold_idle(refusal.why.message);
  context_.events.record(job->subject(), kube::EventType::kWarning, "CannotStart", refusal.why.message);
}

void Attempts::pod_changed(Pod pod) {
  context_.pool.occupy(pod.place(), negotiator::occupant_of(pod));
  const auto found = attempts_.find(pod.meta.key());
  if (found == attempts_.end()) {
    if (pod.task) meet(std::move(pod));
    return;
  }
  Attempt& attempt = found->second;
  if (attempt.pod && attempt.pod->meta.uid == pod.meta.uid) {
    if (!pod.task) pod.task = attempt.pod->task;  // Someone has taken its labels off.
  } else if (attempt.pod || !pod.task || pod.task->job_uid != attempt.job_uid) {
    return;  // Another pod has its name.
  }
  take(attempt, std::move(pod));
}

// A task's pod that no attempt is waiting for.
void Attempts::meet(Pod pod) {
  const TaskPod& task = *pod.task;
  Job* job = jobs_.find(pod.meta.ns + "/" + task.job);
  if (job == nullptr || job->meta.uid != task.job_uid ||
      pod.meta.name != pod_name(job->meta, task.index, task.attempt)) {
    const auto unreadable = unreadable_.find(task.job_uid);
    if (unreadable == unreadable_.end()) return sweeper_.release(pod);
    unreadable->second.insert_or_assign(pod.meta.key(), pod);
  } else if (!job->stored.finished && job->ledger.adopt({task.index, task.attempt})) {
    if (!started_ && pod.phase == PodPhase::kRunning) triage_.trust(pod.node);
    Attempt& attempt = add(*job, {task.index, task.attempt});
    jobs_.touch(*job);
    take(attempt, std::move(pod));
  } else if (pod.ended()) {
    sweeper_.retire(pod, judge(pod, job->spec().oom_policy, nullptr).reason);
  } else {
    sweeper_.discard(
        pod);  // Its attempt is over, so a deposed leader made it, or its creation came very late.
  }
}

void Attempts::take(Attempt& attempt, Pod pod) {
  dequeue(attempt);
  if (attempt.stage == Stage::kStaged) attempt.stage = Stage::kLive;
  // It was found rather than placed, or an earlier try to create it has landed on another node.
  if (attempt.stage != Stage::kEnded && attempt.job != nullptr &&
      (attempt.id == 0 || attempt.order.node != pod.place())) {
    context_.negotiator.remove_running(attempt.id);
    by_id_.erase(attempt.id);
    attempt.order.node = pod.place();
    attempt.id = context_.negotiator.add_running(negotiator::running_task_of(attempt.job->spec(), pod));
    by_id_[attempt.id] = attempt.key();
  }
  if (!pod.node.empty() && !std::exchange(attempt.bound, true) && attempt.job != nullptr) {
    --attempt.job->unbound;
    jobs_.encourage(*attempt.job);
  }
  if (attempt.pod && attempt.pod->meta.deletion_has_grace) {
    pod.meta.deletion_requested = attempt.pod->meta.deletion_requested;
    pod.meta.deletion_has_grace = true;
  }
  if (const ContainerStatus* task = pod.task->task();
      task != nullptr && task->state == ContainerStatus::State::kRunning && attempt.job != nullptr) {
    attempt.job->ledger.note_started();
    triage_.started(*attempt.job, pod.node);
  }
  attempt.pod = std::move(pod);
  advance(attempt);
}

void Attempts::pod_deleted(const std::string& ns, const std::string& name, std::optional<Pod> last) {
  const std::string key = ns + "/" + name;
  const std::string job_uid = last && last->task ? last->task->job_uid : "";
  context_.pool.vacate(ns, name);
  sweeper_.forget(key, job_uid);
  for (auto& [uid, pods] : unreadable_) pods.erase(key);

  const auto found = attempts_.find(key);
  if (found == attempts_.end() || !found->second.pod) return;
  Attempt& attempt = found->second;
  if (last && last->task) attempt.pod = std::move(last);
  attempt.pod_is_gone = true;
  advance(attempt);
}

void Attempts::node_lost(const std::string& node) {
  std::vector<std::string> there;
  for (const auto& [key, attempt] : attempts_) {
    if (attempt.order.node == node) there.push_back(key);
  }
  advance_each(there);
  launcher_.reconsider(node);
}

void Attempts::job_respecified(Job& job) {
  withdraw_staged(job);  // They were sized and placed for the old spec.
  advance_each({job.attempts.begin(), job.attempts.end()});
  set_unreadable(job.meta.uid, false);
}

void Attempts::job_leaving(Job& job, bool take_pods) {
  withdraw_staged(job);
  for (const std::string& key : std::exchange(job.attempts, {})) {
    Attempt& attempt = attempts_.at(key);
    attempt.job = nullptr;
    attempt.take_pod = take_pods;
    advance(attempt);
  }
  sweeper_.forget_job(job.meta.uid, take_pods);
  triage_.forget_job(job);
  launcher_.forget_job(job.meta.uid);
}

void Attempts::set_unreadable(const std::string& job_uid, bool unreadable) {
  if (unreadable) {
    unreadable_.try_emplace(job_uid);
  } else if (auto pods = unreadable_.extract(job_uid)) {
    for (auto& [key, pod] : pods.mapped()) meet(std::move(pod));
  }
}

}  // namespace slotwarden::jobs
