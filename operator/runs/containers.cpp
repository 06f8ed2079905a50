#include "operator/runs/containers.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

namespace slotwarden::runs {
namespace {

bool is_refusal(Reason reason) {
  return reason == Reason::kRejected || reason == Reason::kCannotStart;
}

}  // namespace

bool task_has_ended(const TaskPod& task) {
  const ContainerStatus* main = task.task();
  return main != nullptr && main->state == ContainerStatus::State::kTerminated;
}

const ContainerStatus* deciding_container(const TaskPod& task) {
  for (const ContainerStatus& each : task.containers) {
    const bool failed = each.state == ContainerStatus::State::kTerminated && each.exit_code != 0;
    if (each.role == ContainerStatus::Role::kInit && failed) return &each;
  }
  return task_has_ended(task) ? task.task() : nullptr;
}

Containers::Containers(const TaskPod& task, const std::vector<int>& success_codes)
    : task_(task), deciding_(deciding_container(task)) {
  using enum ContainerStatus::State;
  for (const ContainerStatus& each : task.containers) {
    const bool is_task = each.role == ContainerStatus::Role::kTask;
    const auto add = [&](ContainerEnd end, std::optional<Time> finished, bool was_restarted) {
      if (end.verdict && !is_task)
        end.verdict->message = fmt::format("In container {}: {}", each.name, end.verdict->message);
      exits_.push_back({std::move(end), &each, finished, was_restarted});
    };
    ends_.push_back(read_end(task, each, success_codes));
    if (each.state == kTerminated) add(ends_.back(), each.finished, false);
    // The task's program starts only once, and the last of its container's starts tells of that.
    if (each.previous && !is_task)
      add(read_previous_end(each), each.previous->finished, each.state != kWaiting);
  }
}

const ContainerEnd& Containers::end_of(const ContainerStatus& container) const {
  return ends_.at(static_cast<size_t>(&container - task_.containers.data()));
}

// Helpers are stopped once the task has ended, and their exit codes then say nothing. The API keeps whole
// seconds. Within the second of a failure a SIGKILL came first, since kubelet waits 2 s before it sends one.
bool Containers::outlived_task(const Exit& exit) const {
  if (deciding_ == nullptr) return false;
  if (exit.finished != deciding_->finished) return exit.finished > deciding_->finished;
  return end_of(*deciding_).succeeded || exit.exit_code != 128 + SIGKILL;
}

// An injected companion has limits of its own, which the job cannot raise. So once the task has come to its
// own end, that end stands.
bool Containers::is_beside_the_point(const Exit& exit) const {
  return exit.container->is_injected && exit.container->role == ContainerStatus::Role::kCompanion &&
         deciding_ != nullptr && (end_of(*deciding_).succeeded || outlived_task(exit));
}

std::optional<Verdict> Containers::memory_verdict() const {
  for (const Exit& exit : exits_) {
    if (is_beside_the_point(exit)) continue;
    if (exit.verdict && exit.verdict->reason == Reason::kMemoryLimitExceeded) return exit.verdict;
  }
  return std::nullopt;
}

std::optional<Verdict> Containers::lost_helper() const {
  const bool succeeded = deciding_ != nullptr && end_of(*deciding_).succeeded;
  for (const Exit& exit : exits_) {
    if (!exit.verdict || exit.container == deciding_ || is_beside_the_point(exit)) continue;
    const Reason reason = outcome_of(*exit.verdict, outlived_task(exit) ? 0 : exit.exit_code);
    if (reason == Reason::kSucceeded || reason == Reason::kFailed) continue;
    // kubelet also says that of a container that was only waiting when the pod ended.
    if (reason == Reason::kNodeLost) continue;
    if (is_refusal(reason) && exit.was_restarted) continue;
    // A task that succeeded did without its companion, though the slot was still too small if that outgrew
    // it. An init container that was cut short may exit 0 and leave the task with half its input. A further
    // container that the node turned away has done none of its own work, such as an upload.
    const bool left_undone = reason == Reason::kRejected && !exit.container->is_sidecar;
    const bool dispensable =
        succeeded && exit.container->role == ContainerStatus::Role::kCompanion && !left_undone;
    if (dispensable && reason != Reason::kMemoryLimitExceeded) continue;
    Verdict verdict = *exit.verdict;
    verdict.reason = reason;
    verdict.ran_on = false;
    return verdict;
  }
  return std::nullopt;
}

std::string Containers::describe_kills() const {
  std::string text;
  for (const Exit& exit : exits_) {
    if (exit.verdict && (exit.verdict->oom_killed || exit.verdict->reason == Reason::kNodeOutOfMemory))
      text += " " + exit.verdict->message;
  }
  return text;
}

queue::AttemptUsage Containers::usage() const {
  queue::AttemptUsage usage;
  const auto add = [](std::optional<Duration>& sum, std::optional<Duration> part) {
    if (part) sum = sum.value_or(Duration{}) + *part;
  };
  bool has_all_cpu = true;
  bool has_high_water = false;
  for (const Exit& exit : exits_) {
    const Verdict verdict = exit.verdict.value_or(Verdict{});
    if (is_refusal(verdict.reason) || exit.container->is_injected) continue;
    usage.peak_memory = std::max(usage.peak_memory, verdict.peak_memory);
    usage.oom_killed = usage.oom_killed || verdict.oom_killed;
    usage.high_water_memory = std::max(usage.high_water_memory, verdict.high_water_memory);
    if (exit.container == deciding_) has_high_water = verdict.high_water_memory.has_value();
    add(usage.cpu_time, verdict.cpu_time);
    has_all_cpu = has_all_cpu && verdict.cpu_time;
    if (exit.container->role != ContainerStatus::Role::kCompanion)
      add(usage.run_time, length_of(*exit.container, exit));
  }
  if (!has_all_cpu) usage.cpu_time.reset();
  if (!has_high_water) usage.high_water_memory.reset();
  return usage;
}

}  // namespace slotwarden::runs
