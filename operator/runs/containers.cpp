#include "operator/runs/containers.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "operator/runs/container_end.h"

namespace slotwarden::runs {
namespace {

// One end of a container. A sidecar that is restarted has several.
struct Exit : ContainerEnd {  // A helper's message starts with its name.
  const ContainerStatus* container;
  std::optional<Time> finished;
  bool was_restarted;
};

std::vector<Exit> exits_of(const TaskPod& task) {
  using enum ContainerStatus::State;
  std::vector<Exit> exits;
  for (const ContainerStatus& each : task.containers) {
    const bool is_task = each.role == ContainerStatus::Role::kTask;
    const auto add = [&](ContainerEnd end, std::optional<Time> finished, bool was_restarted) {
      if (end.verdict && !is_task)
        end.verdict->message = fmt::format("In container {}: {}", each.name, end.verdict->message);
      exits.push_back({std::move(end), &each, finished, was_restarted});
    };
    if (each.state == kTerminated) add(end_of(each), each.finished, false);
    // The task's program starts only once, and the last of its container's starts tells of that.
    if (each.previous && !is_task)
      add(previous_end_of(each), each.previous->finished, each.state != kWaiting);
  }
  return exits;
}

bool is_refusal(Reason reason) {
  return reason == Reason::kRejected || reason == Reason::kCannotStart;
}

// Helpers are stopped once the task has ended, and their exit codes then say nothing. The API keeps whole
// seconds. Within the second of a failure a SIGKILL came first, since kubelet waits 2 s before it sends one.
bool outlived(const Exit& exit, const ContainerStatus* deciding) {
  if (deciding == nullptr) return false;
  if (exit.finished != deciding->finished) return exit.finished > deciding->finished;
  return end_of(*deciding).exit_code == 0 || exit.exit_code != 128 + SIGKILL;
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

std::optional<Verdict> memory_verdict(const TaskPod& task) {
  for (const Exit& exit : exits_of(task)) {
    if (exit.verdict && exit.verdict->reason == Reason::kMemoryLimitExceeded) return exit.verdict;
  }
  return std::nullopt;
}

std::optional<Verdict> lost_helper(const TaskPod& task) {
  const ContainerStatus* deciding = deciding_container(task);
  const bool succeeded = deciding != nullptr && end_of(*deciding).exit_code == 0;
  for (Exit& exit : exits_of(task)) {
    if (!exit.verdict || exit.container == deciding) continue;
    const Reason reason = outcome_of(*exit.verdict, outlived(exit, deciding) ? 0 : exit.exit_code);
    if (reason == Reason::kSucceeded || reason == Reason::kFailed) continue;
    // kubelet also says that of a container that was only waiting when the pod ended.
    if (reason == Reason::kNodeLost) continue;
    if (is_refusal(reason) && exit.was_restarted) continue;
    // A task that succeeded did without its companion, though the slot was still too small if that outgrew
    // it. An init container that was cut short may exit 0 and leave the task with half its input.
    const bool dispensable = succeeded && exit.container->role == ContainerStatus::Role::kCompanion;
    if (dispensable && reason != Reason::kMemoryLimitExceeded) continue;
    exit.verdict->reason = reason;
    exit.verdict->ran_on = false;
    return exit.verdict;
  }
  return std::nullopt;
}

std::string describe_kills(const TaskPod& task) {
  std::string text;
  for (const Exit& exit : exits_of(task)) {
    if (exit.verdict && (exit.verdict->oom_killed || exit.verdict->reason == Reason::kNodeOutOfMemory))
      text += " " + exit.verdict->message;
  }
  return text;
}

queue::AttemptUsage usage_of(const TaskPod& task) {
  queue::AttemptUsage usage;
  const auto add = [](std::optional<Duration>& sum, std::optional<Duration> part) {
    if (part) sum = sum.value_or(Duration{}) + *part;
  };
  const ContainerStatus* deciding = deciding_container(task);
  bool has_all_cpu = true;
  bool has_high_water = false;
  for (const Exit& exit : exits_of(task)) {
    const Verdict verdict = exit.verdict.value_or(Verdict{});
    if (is_refusal(verdict.reason)) continue;
    usage.peak_memory = std::max(usage.peak_memory, verdict.peak_memory);
    usage.oom_killed = usage.oom_killed || verdict.oom_killed;
    usage.high_water_memory = std::max(usage.high_water_memory, verdict.high_water_memory);
    if (exit.container == deciding) has_high_water = verdict.high_water_memory.has_value();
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
