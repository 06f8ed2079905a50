#include "operator/runs/judge.h"

#include <fmt/core.h>

#include <cstring>

#include "common/base/text.h"
#include "operator/runs/container_end.h"
#include "operator/runs/interference.h"

namespace slotwarden::runs {
namespace {

using queue::Outcome;
using Role = ContainerStatus::Role;

void decide(Outcome& outcome, Reason reason, std::string message, int code = 0) {
  outcome.reason = reason;
  outcome.message = std::move(message);
  outcome.code = code;
}

std::string describe_exit(const ContainerStatus& container, int code) {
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
  const Reason seen = outcome_of(verdict.value_or(Verdict{}), outcome.exit_code);
  const bool failed = outcome.exit_code != 0;
  if (seen != Reason::kSucceeded && seen != Reason::kFailed) {
    decide(outcome, seen, verdict->message, stop_for({.reason = seen}).code);
    blame_policy(*verdict, policy, outcome);
  } else if (!verdict && container.reason == "OOMKilled" && (failed || oom_policy == OomPolicy::kKillAll)) {
    // Without the hook's word, a node's shortage cannot be told from the task's. A hold loses no work.
    decide(outcome, Reason::kMemoryLimitExceeded,
           fmt::format(
               "The runtime reports a kill for memory in its slot of {}; the node measured nothing more.",
               to_string(outcome.memory)),
           kCodeOutOfResources);
  } else {
    decide(outcome, failed ? Reason::kFailed : Reason::kSucceeded,
           describe_exit(container, outcome.exit_code));
    if (failed && verdict && !verdict->task_message.empty()) {
      outcome.message += " It said: " + quoted_sentence(verdict->task_message);
    }
  }
}

}  // namespace

Outcome judge(const Pod& pod, OomPolicy oom_policy, const SlotPolicy* policy) {
  const TaskPod& task = *pod.task;
  const ContainerStatus* container = deciding_container(task);
  const ContainerEnd end = container != nullptr ? end_of(*container) : ContainerEnd{};

  Outcome outcome{
      .node = pod.place(), .exit_code = end.exit_code, .memory = pod.slot_memory, .usage = usage_of(task)};

  const auto helper = lost_helper(task);
  if (const auto memory = memory_verdict(task)) {
    decide(outcome, Reason::kMemoryLimitExceeded, memory->message, kCodeOutOfResources);
  } else if (const auto stop = interference_with(pod)) {
    decide(outcome, stop->reason, stop->message, stop->code);
    outcome.limit = stop->limit;
    if (helper && stop->reason == helper->reason && stop->code != kCodeJobDuration) {
      blame_policy(*helper, policy, outcome);  // We stopped the pod for that helper.
    }
  } else {
    judge_container(*container, helper ? helper : end.verdict, oom_policy, policy, outcome);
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
