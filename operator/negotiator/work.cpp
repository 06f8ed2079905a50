#include "operator/negotiator/work.h"

#include <array>

namespace slotwarden::negotiator {

static Submitter submitter_of(const SlotJob& job) {
  return {job.spec.group, job.meta.ns, job.spec.user};
}

Demand demand_of(const SlotJob& job) {
  return {.submitter = submitter_of(job),
          .name = job.meta.name,
          .priority = job.spec.priority,
          .created = job.meta.created,
          .may_start = job.spec.max_running,
          .max_runtime = job.spec.max_runtime,
          .constraints = job.spec.pod.constraints};
}

RunningTask running_task_of(const SlotJob& job, const Pod& pod) {
  return {.submitter = submitter_of(job),
          .node = pod.place(),
          .granted = pod.requests,
          .fixed_slot = pod.task ? pod.task->fixed_slot : "",
          .started = pod.meta.created,
          .max_runtime = job.spec.max_runtime,
          .stopping = pod.meta.deletion_requested || (pod.task && !pod.task->stop.empty())};
}

std::string_view to_string(WaitReason reason) {
  static constexpr std::array<std::string_view, 11> kWords{
      "UnknownGroup", "InvalidGroup", "NamespaceNotAllowed",   "MaxRunning", "NoNodes", "NoMatchingNode",
      "TooLarge",     "GroupQuota",   "InsufficientResources", "Reserved",   "Queued"};
  return kWords.at(static_cast<size_t>(reason));
}

}  // namespace slotwarden::negotiator
