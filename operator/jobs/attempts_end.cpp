// How attempts end: supervised, stopped, judged, recorded and swept up.
#include <algorithm>

#include "common/runtime/log.h"
#include "operator/jobs/attempts.h"
#include "operator/jobs/supervision.h"

namespace slotwarden::jobs {

// Does whatever the attempt's state calls for. It may erase the attempt, and staged ones of its job.
void Attempts::advance(Attempt& attempt) {
  using enum Attempt::Stage;
  // While a creation is in flight its pod must stay, or a repeated request would bring it back.
  if (!started_ || attempt.stage == kStaged || attempt.stage == kCreating) return;
  if (attempt.job == nullptr) return advance_orphan(attempt);
  if (attempt.stage == kEnded) return;
  if (!attempt.pod) return await_pod(attempt);

  const Pod& pod = *attempt.pod;
  if (pod.ended() || attempt.pod_is_gone) return conclude(attempt);
  if (context_.pool.is_lost(pod.place())) {
    attempt.stop = Stop{Reason::kNodeLost, "Its node was deleted or stopped answering."};
    return sweeper_.abandon(pod);
  }
  supervise_live(attempt);
}

void Attempts::advance_each(const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (const auto found = attempts_.find(key); found != attempts_.end()) advance(found->second);
  }
}

void Attempts::advance_orphan(Attempt& attempt) {
  if (attempt.pod && !attempt.pod_is_gone) {
    const Pod& pod = *attempt.pod;
    attempt.take_pod && !pod.task->job_uid.empty() ? sweeper_.discard(pod) : sweeper_.release(pod);
    if (!pod.ended()) return;  // It counts against its group's quota for as long as it runs.
  } else if (!attempt.pod && attempt.take_pod) {
    return await_pod(attempt);
  }
  end(attempt);
  erase(attempt);
}

void Attempts::supervise_live(Attempt& attempt) {
  const Pod& pod = *attempt.pod;
  Job& job = *attempt.job;
  const Time now = wall_clock();
  const Supervision advice =
      supervise(pod, {job.spec(), now, attempt.in_trouble_since, context_.options.start_timeout});
  attempt.in_trouble_since =
      advice.in_trouble ? std::optional(attempt.in_trouble_since.value_or(now)) : std::nullopt;
  const bool changed = advice.slow_start.empty()
                           ? job.slow_starts.erase(attempt.order.index) > 0
                           : job.slow_starts.emplace(attempt.order.index, advice.slow_start).second;
  if (changed) jobs_.mark(job);

  if (!attempt.stop) attempt.stop = advice.stop;
  attempt.timer.cancel();
  if (pod.node.empty() && (attempt.stop || pod.meta.deletion_requested)) {
    sweeper_.abandon(pod);
  } else if (attempt.stop) {
    if (pod.task->stop.empty() && !std::exchange(attempt.stop_sent, true)) sweeper_.stop(pod, *attempt.stop);
  } else if (advice.look_again) {
    attempt.timer = context_.loop.after(*advice.look_again - now, [this, &attempt] { advance(attempt); });
  }
}

// The pod was created, or its name is taken. If the watch does not bring it, ask the server which.
void Attempts::await_pod(Attempt& attempt) {
  attempt.timer = context_.loop.after(std::chrono::seconds(10), [this, key = attempt.key(), &attempt] {
    context_.client.send(
        kube::get({kube::kPods, attempt.ns, attempt.name}), [this, key](const kube::Response& response) {
          const auto found = attempts_.find(key);
          if (found == attempts_.end() || found->second.pod || found->second.stage != Attempt::Stage::kLive)
            return;
          Attempt& missing = found->second;
          if (!response.not_found() &&
              (!response.ok() || response.body.find(missing.job_uid) != std::string::npos)) {
            return await_pod(missing);
          }
          end(missing);
          if (missing.job == nullptr) return erase(missing);
          settle(key, {.reason = Reason::kRejected,
                       .message = response.ok() ? "Another pod has its name." : "Its pod vanished.",
                       .node = missing.order.node});
        });
  });
}

// Gives back its room and its share of the quota.
void Attempts::end(Attempt& attempt) {
  attempt.stage = Attempt::Stage::kEnded;
  attempt.timer.cancel();
  context_.negotiator.remove_running(attempt.id);
  by_id_.erase(attempt.id);
  context_.pool.vacate(attempt.ns, attempt.name);
  dequeue(attempt);
  if (!std::exchange(attempt.bound, true) && attempt.job != nullptr) --attempt.job->unbound;
  if (attempt.job != nullptr) attempt.job->slow_starts.erase(attempt.order.index);
  context_.wake();
}

void Attempts::erase(Attempt& attempt) {
  const std::string key = attempt.key();
  if (attempt.job != nullptr) {
    attempt.job->attempts.erase(key);
    jobs_.touch(*attempt.job);
  }
  attempts_.erase(key);
}

void Attempts::conclude(Attempt& attempt) {
  end(attempt);
  Job& job = *attempt.job;
  Pod& pod = *attempt.pod;
  // An abandoned pod is deleted without being told why.
  const bool abandoned = attempt.stop && (!pod.ended() || attempt.stop->reason == Reason::kNodeLost);
  if (abandoned && pod.task->stop.empty()) pod.task->stop = encode_stop(*attempt.stop);
  if (!pod.ended() && !pod.meta.deletion_requested) pod.meta.deletion_requested = wall_clock();
  Outcome outcome = judge(pod, job.spec().oom_policy, context_.pool.policy_of(pod.place()));
  if (pod.node.empty() && outcome.reason == Reason::kRejected) {
    // kube-scheduler's refusal is about this job on this node, and is no mark against the node.
    jobs_.avoid(job, outcome.node,
                {.reason = "Unschedulable",
                 .message = outcome.message,
                 .remedy = "Check the template's claims, host ports and pod affinity."});
    return settle(attempt.key(), outcome);
  }
  triage_.review(attempt.key(), job, attempt.order.index, std::move(outcome));
}

void Attempts::settle(const std::string& key, const Outcome& outcome) {
  const auto found = attempts_.find(key);
  if (found == attempts_.end()) return;  // Its job was deleted during the review.
  Attempt& attempt = found->second;
  Job& job = *attempt.job;
  const Ledger::Fate fate = job.ledger.record(attempt.order.index, outcome);
  attempt.outcome = outcome.reason;
  job.unsaved.push_back(key);
  jobs_.touch(job);

  const std::string reason(to_string(outcome.reason));
  context_.metrics
      .counter("slotwarden_verdicts_total", "Attempts that ended, by verdict.", {{"reason", reason}})
      .add();
  if (fate == Ledger::Fate::kSucceeded && !outcome.lost_a_process) return;
  runtime::log_info("attempt ended",
                    {{"pod", key}, {"node", outcome.node}, {"verdict", reason}, {"why", outcome.message}});
  context_.events.record(
      job.subject(), kube::EventType::kWarning, fate == Ledger::Fate::kSucceeded ? "ProcessKilled" : reason,
      fmt::format("Task {} on node {}: {}", attempt.order.index, outcome.node, outcome.message));
}

void Attempts::outcomes_stored(Job& job, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    const auto stored = attempts_.extract(key);
    const Attempt& attempt = stored.mapped();
    if (attempt.pod && !attempt.pod_is_gone) sweeper_.retire(*attempt.pod, attempt.outcome);
    job.attempts.erase(key);
  }
  if (!job.stored.finished) return;
  triage_.forget_job(job);
  launcher_.forget_job(job.meta.uid);
}

int Attempts::running_elsewhere(const std::string& job, const std::string& node, Duration at_least) {
  const Job* found = jobs_.find(job);
  if (found == nullptr) return 0;
  const Time latest_start = wall_clock() - at_least;
  return static_cast<int>(std::ranges::count_if(found->attempts, [&](const std::string& key) {
    const std::optional<Pod>& pod = attempts_.at(key).pod;
    const ContainerStatus* task = pod && pod->node != node ? pod->task->task() : nullptr;
    return task != nullptr && task->state == ContainerStatus::State::kRunning &&
           task->started <= latest_start;
  }));
}

}  // namespace slotwarden::jobs
