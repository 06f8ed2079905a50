#include "operator/runs/supervision.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/api/gate.h"
#include "common/base/text.h"
#include "operator/runs/binding.h"

namespace slotwarden::runs {
namespace {

using namespace std::chrono_literals;

// Long enough for kubelet's second try, since registries and new Secrets are often just slow.
constexpr Duration kStartTroubleGrace = 20s;
constexpr Duration kUnschedulableGrace = 5s;
constexpr Duration kSlowStart = 30s;
// For a companion that uploads the results, say.
constexpr Duration kCompanionGrace = 30s;
// The starter ends its program at maxRuntime, and may wait an hour for the spool both before and after. This
// is only for one that has been tampered with, or hangs.
constexpr Duration kTimeForTransfers = 6h;

class Waits {
 public:
  Waits(Supervision& supervision, Time now) : supervision_(supervision), now_(now) {}

  // Whether `when` has come. If not, the pod is looked at again then.
  bool passed(Time when) {
    if (when > now_) supervision_.look_again = std::min(when, supervision_.look_again.value_or(when));
    return when <= now_;
  }

 private:
  Supervision& supervision_;
  Time now_;
};

struct Trouble {
  Stop stop;
  Duration grace;
};

// kubelet or the registry is busy, or containerd is away, which says nothing against the template. kubelet
// tries again, and the start timeout still applies. The trunk is the connection to an NRI plugin.
bool will_pass(std::string_view message) {
  return std::ranges::any_of(std::array{"QPS exceeded", "Too Many Requests", "toomanyrequests", "dial unix",
                                        "error reading from server", "server is not initialized", "ttrpc",
                                        "context canceled", "is reserved for", " trunk: "},
                             [&](const char* part) { return contains(message, part); });
}

// Since when the pod has had nothing left to wait for but its own start.
Time ready_to_start(const Pod& pod) {
  Time since = pod.meta.created;
  for (const ContainerStatus& each : pod.task->containers) {
    if (each.role == ContainerStatus::Role::kInit && each.finished) since = std::max(since, *each.finished);
  }
  return since;
}

std::optional<Trouble> start_trouble(const Pod& pod) {
  const TaskPod& task = *pod.task;
  if (is_refused_its_node(pod)) {
    return Trouble{{Reason::kRejected,
                    "kube-scheduler could not bind it: " + quoted_sentence(task.unschedulable->message)},
                   kUnschedulableGrace};
  }
  for (const ContainerStatus& container : task.containers) {
    // kubelet may show a sidecar as ended, and not as waiting, while it backs off.
    if (container.role == ContainerStatus::Role::kCompanion && container.exit_code != 0) {
      return Trouble{{Reason::kCannotStart,
                      fmt::format("Container {} exited with code {} before the task could start.",
                                  container.name, container.exit_code),
                      kCodeCannotCreateProcess},
                     kStartTroubleGrace};
    }
    if (container.state != ContainerStatus::State::kWaiting) continue;
    if (contains(container.message, kDefaultIsNotRunc))
      return Trouble{{Reason::kRejected, quoted_sentence(container.message)}, 0s};
    const std::string& reason = container.reason;
    const bool hopeless = reason == "InvalidImageName" || reason == "ErrImageNeverPull";
    const bool image =
        contains(reason, "Image") || reason == "RegistryUnavailable" || reason == "SignatureValidationFailed";
    // A sidecar that keeps failing holds back the task only until the task has started.
    const bool blocking = reason == "CrashLoopBackOff" && task.task() != nullptr && !task.task()->started;
    if ((!image && !blocking && !reason.ends_with("Error")) || will_pass(container.message)) continue;
    if (!image && contains(container.message, "context deadline exceeded")) continue;  // containerd hangs
    return Trouble{
        {Reason::kCannotStart,
         fmt::format("Container {} {} ({}): {}", container.name, image ? "has no image" : "cannot start",
                     reason, quoted_sentence(container.message)),
         image ? kCodeBadImage : kCodeCannotCreateProcess},
        hopeless ? 0s : kStartTroubleGrace};
  }
  return std::nullopt;
}

std::optional<Stop> overran(const Pod& pod, const ContainerStatus& container, const Circumstances& given,
                            Waits& waits) {
  // The API keeps whole seconds, and a node's slow clock must not cut a task short.
  const Time started = std::max(*container.started, pod.meta.created) + 1s;
  // The policy's limit is the agent's to enforce: it knows which one was in force when the task started.
  if (!given.spec.max_runtime) return std::nullopt;
  const bool has_starter = pod.task->has_starter && container.role == ContainerStatus::Role::kTask;
  if (!waits.passed(started + *given.spec.max_runtime + (has_starter ? kTimeForTransfers : 0s)))
    return std::nullopt;
  const std::string limit = to_string(*given.spec.max_runtime);
  const std::string excess =
      has_starter ? fmt::format(", and {} more for its files", to_string(kTimeForTransfers)) : "";
  return Stop{Reason::kRuntimeExceeded,
              fmt::format("It ran past the job's maxRuntime of {}{}.", limit, excess), kCodeJobDuration,
              limit, container.name};
}

// A mesh's proxy never ends by itself, so there is nothing to wait for.
bool only_injected_linger(const TaskPod& task) {
  bool any = false;
  for (const ContainerStatus& each : task.containers) {
    if (each.is_sidecar || each.state == ContainerStatus::State::kTerminated) continue;
    if (!each.is_injected) return false;
    any = true;
  }
  return any;
}

}  // namespace

Supervision supervise(const Pod& pod, const Circumstances& given) {
  Supervision result;
  Waits waits(result, given.now);
  const TaskPod& task = *pod.task;
  const ContainerStatus* main = task.task();
  const Containers containers(task, given.spec.success_exit_codes);
  const bool is_ending = pod.meta.deletion_requested || containers.deciding() != nullptr;

  if (const auto helper = is_ending ? std::nullopt : containers.lost_helper()) {
    // The node refuses or kills one container only. The task might wait for that one for ever.
    result.stop = stop_for(*helper);
  } else if (task_has_ended(task)) {
    // kubelet ends sidecars by itself, but would wait for ever for a further container.
    const Duration grace = containers.end_of(*main).succeeded ? kCompanionGrace : 5s;
    if (only_injected_linger(task) || waits.passed(main->finished.value_or(pod.meta.created) + grace)) {
      result.stop = Stop{Reason::kExited, "The task has ended."};
    }
  } else if (given.set_aside && task.range) {
    result.stop = Stop{*given.set_aside, "Its pod was stopped, to hold or remove one of its tasks."};
  } else if (given.set_aside) {
    result.stop = Stop{*given.set_aside,
                       given.set_aside == Reason::kRemoved ? "It was removed." : "It was put on hold."};
  } else if (given.spec.hold) {
    result.stop = Stop{Reason::kHeldByUser, "The job was put on hold."};
  } else if (main != nullptr && main->started) {
    result.stop = overran(pod, *main, given, waits);
  } else if (const auto trouble = start_trouble(pod)) {
    result.in_trouble = true;
    if (waits.passed(given.in_trouble_since.value_or(given.now) + trouble->grace))
      result.stop = trouble->stop;
  } else if (const auto init = std::ranges::find_if(task.containers,
                                                    [](const ContainerStatus& each) {
                                                      return each.role == ContainerStatus::Role::kInit &&
                                                             each.started && !each.finished;
                                                    });
             init != task.containers.end()) {
    result.stop = overran(pod, *init, given, waits);
  } else if (waits.passed(ready_to_start(pod) + (task.unschedulable ? kUnschedulableGrace : kSlowStart))) {
    const std::string hint =
        task.unschedulable
            ? why_unbound(pod)
            : fmt::format("`kubectl describe pod {}` shows what it lacks, such as a volume.", pod.meta.name);
    result.slow_start =
        fmt::format("Task {} has a slot on {} and has not started. {}", task.index, pod.place(), hint);
    if (waits.passed(ready_to_start(pod) + given.start_timeout)) {
      result.stop = Stop{Reason::kCannotStart,
                         fmt::format("It did not start within {}. {}", to_string(given.start_timeout), hint),
                         kCodeCannotCreateProcess};
    }
  }
  return result;
}

}  // namespace slotwarden::runs
