#pragma once

#include <optional>
#include <string>

#include "common/api/pod.h"
#include "operator/queue/attempt.h"

// What the verdicts of a pod's containers say together. A helper is any container but the task's.
namespace slotwarden::runs {

// Whether the task's own container has ended. Its companions may still run.
bool task_has_ended(const TaskPod& task);

// The container whose end decides: an init container that failed, or else the task's. Null until then.
const ContainerStatus* deciding_container(const TaskPod& task);

// The node's word that any of the pod's containers outgrew the slot and was killed as a whole.
std::optional<Verdict> memory_verdict(const TaskPod& task);

// The node's word that it refused or ended a helper, if that spoils the attempt. Its reason allows for the
// helper's exit code. It means nothing once the whole pod has been asked to end.
std::optional<Verdict> lost_helper(const TaskPod& task);

// The kernel's kills in any container, as sentences that each follow a space. Empty if there was none.
std::string describe_kills(const TaskPod& task);

queue::AttemptUsage usage_of(const TaskPod& task);

}  // namespace slotwarden::runs
