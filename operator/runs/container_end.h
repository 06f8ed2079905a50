#pragma once

#include <optional>

#include "common/api/pod.h"
#include "common/api/verdict.h"

// How one container really ended. containerd may lose track of a container, so the node's word comes first.
namespace slotwarden::runs {

struct ContainerEnd {
  std::optional<Verdict>
      verdict;  // Nothing if the node said nothing, and the runtime's word is not in doubt.
  int exit_code = 0;

  // Whether a stop reached its first process while that ran. Nothing if the node did not see.
  std::optional<bool> was_stopped() const;
};

// For a container that has ended.
ContainerEnd end_of(const ContainerStatus& container);
// For a run of it that kubelet has replaced, or is about to.
ContainerEnd previous_end_of(const ContainerStatus& container);

// The task's program starts once in a pod, but kubelet may try to start its container again, and the pod may
// end during that try. This puts the start that ran in the place of such a try.
void undo_needless_restart(TaskPod& task);

// How long a container that has ended ran, by the node's clock or else in kubelet's whole seconds.
std::optional<Duration> length_of(const ContainerStatus& container, const ContainerEnd& end);

}  // namespace slotwarden::runs
