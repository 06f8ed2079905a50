#include "operator/runs/judge.h"

#include <cstring>

#include "common/api/fields.h"
#include "common/base/text.h"

namespace slotwarden::runs {
namespace {

using queue::Outcome;
using Role = ContainerStatus::Role;

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// A program may answer SIGTERM by exiting 0, so an exit code counts only if it came before we or anyone else
// asked the pod to end. Both kinds of request raise the pod's generation from 1.
bool ended_unprompted(const Pod& pod, const ContainerStatus* container) {
  if (container == nullptr) return false;
  if (pod.ended() && pod.task->observed_generation == 1 && pod.meta.generation > 1) return true;
  if (!pod.task->stop.empty() || !pod.meta.deletion_requested || !container->finished) return false;
  if (pod.meta.deletion_has_grace) return *container->finished < *pod.meta.deletion_requested;
  return pod.task->observed_generation == 0 && !pod.task->disruption &&
         *container->finished + std::chrono::minutes(1) < *pod.meta.deletion_requested;
}

// The code of a hold for what the hook or the agent did, or 0.
int hold_code_of(Reason reason) {
  if (reason == Reason::kRuntimeExceeded) return kCodeSitePolicy;
  if (reason == Reason::kCannotStart) return kCodeCannotCreateProcess;
  return queue::is_blameless(reason) ? 0 : kCodeOutOfResources;
}

void decide(Outcome& outcome, Reason reason, std::string message, int code = 0) {
  outcome.reason = reason;
  outcome.message = std::move(message);
  outcome.code = code;
}

// What kubelet decided for the whole pod. Returns false if it decided nothing.
bool judge_by_kubelet(const TaskPod& task, Outcome& outcome) {
  if (task.reason.empty()) return false;
  const std::string words = quoted_sentence(task.message.empty() ? task.reason : task.message);
  if (task.reason == "DeadlineExceeded") {
    decide(outcome, Reason::kRuntimeExceeded, "It ran past the template's activeDeadlineSeconds.",
           kCodeJobDuration);
  } else if (task.reason == "Evicted") {
    // Outgrowing its own storage limit would only happen again elsewhere.
    const bool own_limit =
        !task.disruption && mentions(task.message, "exceed") && mentions(task.message, "limit");
    decide(outcome, own_limit ? Reason::kFailed : Reason::kEvicted, "kubelet evicted it: " + words);
  } else if (task.reason == "Terminated" || task.reason == "Preempting" || task.reason == "NodeLost") {
    decide(outcome, task.reason == "NodeLost" ? Reason::kNodeLost : Reason::kEvicted, words);
  } else if (task.reason == "SysctlForbidden" || task.reason == "AppArmor" ||
             mentions(task.reason, "NotSupported")) {
    decide(outcome, Reason::kCannotStart, "kubelet refused the template: " + words, kCodeCannotCreateProcess);
  } else {
    decide(outcome, Reason::kRejected,
           fmt::format("kubelet rejected it ({}): {}", printable(task.reason), words));
  }
  return true;
}

// Returns false if nothing outside the node's own hook and agent ended the pod.
bool judge_interference(const Pod& pod, const ContainerStatus* container, Outcome& outcome) {
  const TaskPod& task = *pod.task;
  const auto stop = decode_stop(task.stop);
  if ((stop && stop->reason == Reason::kExited && container != nullptr) || ended_unprompted(pod, container)) {
    // The deadline is how the operator stops a pod, and it came too late to matter.
    return task.reason != "DeadlineExceeded" && judge_by_kubelet(task, outcome);
  }
  if (stop && stop->reason != Reason::kExited) {
    decide(outcome, stop->reason, stop->message, stop->code);
    outcome.limit = stop->limit;
    return true;
  }
  if (judge_by_kubelet(task, outcome)) return true;
  if (task.disruption && (pod.meta.deletion_requested || container == nullptr)) {
    const std::string& cause = task.disruption->reason;
    const bool lost = cause == "DeletionByPodGC" || cause == "DeletionByTaintManager";
    decide(outcome, lost ? Reason::kNodeLost : Reason::kEvicted, quoted_sentence(task.disruption->message));
    return true;
  }
  if (!pod.meta.deletion_requested && container != nullptr) return false;
  decide(outcome, pod.meta.deletion_requested ? Reason::kEvicted : Reason::kNodeLost,
         pod.meta.deletion_requested ? "Its pod was deleted." : "Its pod ended with no word of the task.");
  return true;
}

std::string describe_exit(const ContainerStatus& container) {
  const int code = container.exit_code;
  const char* signal = code > 128 ? ::sigabbrev_np(code - 128) : nullptr;
  return fmt::format("{} exited with code {}{}.",
                     container.role == Role::kInit ? "Init container " + container.name : "It", code,
                     signal != nullptr ? fmt::format(", as after SIG{}", signal) : "");
}

// Names the policy only if raising it is what would help.
void blame_policy(const Verdict& verdict, const SlotPolicy* policy, Outcome& outcome) {
  if (verdict.reason != Reason::kRuntimeExceeded && verdict.reason != Reason::kProcessLimitExceeded) return;
  if (verdict.runtime_limit) outcome.limit = to_string(*verdict.runtime_limit);
  if (verdict.process_limit) outcome.limit = std::to_string(*verdict.process_limit);
  if (policy == nullptr) return;
  const bool binding =
      verdict.reason == Reason::kRuntimeExceeded
          ? policy->spec.max_runtime && policy->spec.max_runtime <= verdict.runtime_limit
          : policy->spec.max_processes && policy->spec.max_processes <= verdict.process_limit;
  if (binding) outcome.policy = policy->meta.name;
}

void judge_container(const ContainerStatus& container, const std::optional<Verdict>& verdict,
                     OomPolicy oom_policy, const SlotPolicy* policy, Outcome& outcome) {
  const Reason seen = outcome_of(verdict.value_or(Verdict{}), container.exit_code);
  const bool failed = container.exit_code != 0;
  if (seen != Reason::kSucceeded && seen != Reason::kFailed) {
    decide(outcome, seen, verdict->message, hold_code_of(seen));
    blame_policy(*verdict, policy, outcome);
  } else if (container.reason == "ContainerStatusUnknown" || container.reason == "Unknown") {
    decide(outcome, Reason::kNodeLost, "Its container vanished, as when a node restarts.");
  } else if (!verdict && container.reason == "OOMKilled" && (failed || oom_policy == OomPolicy::kKillAll)) {
    // Without the hook's word, a node's shortage cannot be told from the task's. A hold loses no work.
    decide(outcome, Reason::kMemoryLimitExceeded,
           fmt::format(
               "The runtime reports a kill for memory in its slot of {}; the node measured nothing more.",
               to_string(outcome.memory)),
           kCodeOutOfResources);
  } else {
    decide(outcome, failed ? Reason::kFailed : Reason::kSucceeded, describe_exit(container));
    if (failed && verdict && !verdict->task_message.empty()) {
      outcome.message += " It said: " + quoted_sentence(verdict->task_message);
    }
  }
}

}  // namespace

std::string encode_stop(const Stop& stop) {
  nlohmann::json json;
  put(json, "reason", to_string(stop.reason));
  put(json, "message", stop.message);
  put(json, "code", stop.code);
  put_if_any(json, "limit", stop.limit);
  return serialize(json);
}

std::optional<Stop> decode_stop(std::string_view text) {
  if (text.empty() || text.size() > 4096) return std::nullopt;
  try {
    const auto json = nlohmann::json::parse(text);
    const auto reason = parse_reason(text_of(json, "reason"));
    if (!reason || *reason == Reason::kSucceeded) return std::nullopt;
    Stop stop{*reason, printable(text_of(json, "message")), 0, printable(text_of(json, "limit"))};
    read(json, "code", stop.code);
    return stop;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

Stop stop_for(const Verdict& verdict) {
  return {verdict.reason, verdict.message, hold_code_of(verdict.reason)};
}

Outcome judge(const Pod& pod, OomPolicy oom_policy, const SlotPolicy* policy) {
  const TaskPod& task = *pod.task;
  const ContainerStatus* container = deciding_container(task);
  const auto verdict = container != nullptr ? verdict_of(*container) : std::nullopt;

  Outcome outcome{.node = pod.place(),
                  .exit_code = container != nullptr ? container->exit_code : 0,
                  .memory = pod.slot_memory,
                  .usage = usage_of(task)};

  const auto helper = lost_helper(task);
  if (const auto memory = memory_verdict(task)) {
    decide(outcome, Reason::kMemoryLimitExceeded, memory->message, kCodeOutOfResources);
  } else if (!judge_interference(pod, container, outcome)) {
    judge_container(*container, helper ? helper : verdict, oom_policy, policy, outcome);
  } else if (helper && outcome.reason == helper->reason && outcome.code != kCodeJobDuration) {
    blame_policy(*helper, policy, outcome);  // We stopped the pod for that helper.
  }

  if (outcome.reason == Reason::kSucceeded || outcome.reason == Reason::kFailed) {
    const std::string kills = describe_kills(task);
    outcome.lost_a_process = !kills.empty();
    outcome.message += kills;
  }
  if (outcome.reason == Reason::kMemoryLimitExceeded) outcome.limit = to_string(outcome.memory);
  if (outcome.reason == Reason::kCannotStart) outcome.limit = task.template_digest;
  if (pod.node.empty()) outcome.rejected_by = queue::RejectedBy::kScheduler;
  if (outcome.message.empty())
    outcome.message = fmt::format("The node reported {}.", to_string(outcome.reason));
  outcome.message = shortened(printable(outcome.message), 1200);
  return outcome;
}

}  // namespace slotwarden::runs
