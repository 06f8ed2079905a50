#include "operator/runs/container_end.h"

#include <algorithm>
#include <csignal>

#include "common/base/text.h"

namespace slotwarden::runs {
namespace {

using Role = ContainerStatus::Role;

bool mentions_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != std::string_view::npos; });
}

// Its process never became its program. The hook may not have run yet, so only the runtime can say why.
Verdict failed_start(std::string_view message) {
  std::string_view cause = message.substr(0, message.find(R"(: {"slotwarden")"));
  const bool was_interrupted = mentions_any(cause, {"did not terminate successfully", "unable to retrieve"});
  if (was_interrupted || !mentions_any(cause, {"OCI runtime create failed", "exec: "})) {
    return {.reason = Reason::kRejected,
            .message = "The container runtime failed to start it: " + quoted_sentence(cause)};
  }
  if (const size_t exec = cause.find("exec: "); exec != std::string_view::npos) {
    cause.remove_prefix(exec);
  } else if (mentions_any(cause, {"OOM-killed", "unable to set memory limit", "limit could be too low"})) {
    return {.reason = Reason::kMemoryLimitExceeded,
            .message = "Its slot left no room to start it: the container runtime itself ran out of memory.",
            .oom_killed = true};
  }
  return {.reason = Reason::kCannotStart,
          .message = "Its command could not be started: " + quoted_sentence(cause)};
}

// The runtime kills a container that it has given up on, and the shim's death breaks its pipes. An init
// container that succeeded is lost all the same, because kubelet takes it for failed and goes no further.
bool counts_although_lost(const Verdict& verdict, Role role) {
  const std::optional<int> code = verdict.exit_code;
  const bool by_runtime = verdict.signaled && (code == 128 + SIGKILL || code == 128 + SIGPIPE);
  return verdict.started && code && !by_runtime && (code != 0 || role != Role::kInit);
}

// When a shim dies, containerd kills its containers and reports 137 or 255, whatever had become of them.
bool contradicts(const Verdict& verdict, int reported_code) {
  if (verdict.exit_code) return verdict.exit_code != reported_code;
  return verdict.stop_signal == SIGKILL && reported_code == 255;
}

template <class Reported>
ContainerEnd read_end(const Reported& reported, Role role) {
  ContainerEnd end{find_verdict(reported.message), reported.exit_code};
  const bool start_failed = reported.reason == "StartError" || reported.reason == "ContainerCannotRun";
  const bool vanished = reported.reason == "Unknown" || reported.reason == "ContainerStatusUnknown";
  if (!start_failed && !vanished && !(end.verdict && contradicts(*end.verdict, end.exit_code))) return end;

  // From here on the reported exit code is made up.
  Verdict verdict = end.verdict.value_or(Verdict{});
  if (counts_although_lost(verdict, role)) {
    end.exit_code = *verdict.exit_code;
  } else if (outcome_of(verdict, 1) == Reason::kFailed) {
    if (start_failed && !verdict.started) return {failed_start(reported.message), end.exit_code};
    verdict.reason = Reason::kNodeLost;
    verdict.message = verdict.started ? "The container runtime lost track of it."
                                      : "Its container vanished, as when a node restarts.";
    end.verdict = std::move(verdict);
  }
  return end;
}

}  // namespace

std::optional<bool> ContainerEnd::was_stopped() const {
  if (!verdict || !verdict->stop_signal) return std::nullopt;
  // The node notes a signal just before it is sent. A process that outran a SIGKILL ended by itself.
  return verdict->stop_signal == SIGKILL ? exit_code == 128 + SIGKILL : verdict->stop_signal != 0;
}

ContainerEnd end_of(const ContainerStatus& container) {
  return read_end(container, container.role);
}

ContainerEnd previous_end_of(const ContainerStatus& container) {
  return read_end(*container.previous, container.role);
}

void undo_needless_restart(TaskPod& task) {
  const auto ran = [](std::string_view message) { return find_verdict(message).value_or(Verdict{}).started; };
  for (ContainerStatus& each : task.containers) {
    if (each.role != Role::kTask || !each.previous || !ran(each.previous->message) || ran(each.message))
      continue;
    each.state = ContainerStatus::State::kTerminated;
    each.reason = each.previous->reason;
    each.message = each.previous->message;
    each.exit_code = each.previous->exit_code;
    each.started.reset();
    each.finished = each.previous->finished;
  }
}

std::optional<Duration> length_of(const ContainerStatus& container, const ContainerEnd& end) {
  if (end.verdict && end.verdict->run_time) return end.verdict->run_time;
  if (!container.started || !container.finished) return std::nullopt;
  return std::max(Duration{}, *container.finished - *container.started);
}

}  // namespace slotwarden::runs
