#pragma once

#include <optional>

#include "common/api/verdict.h"
#include "shim/slot/store.h"

namespace slotwarden::hook {

// If containerd is interrupted while it starts a container, it may forget that it did. kubelet then starts
// the container again, whatever the pod's restartPolicy.
//
// Ends what is left of the earlier starts of `record`'s container. If one of them became its program, returns
// that one's verdict, which must then stand for this start too.
std::optional<Verdict> settle_earlier_starts(const slot::Store& store, const cgroup::Hierarchy& hierarchy,
                                             const slot::SlotRecord& record);

}  // namespace slotwarden::hook
