#pragma once

#include "common/api/verdict.h"
#include "shim/slot/slot_record.h"

namespace slotwarden::slot {

// The verdict on a container that has ended, without the task's own message. Pure. In order:
//
//   1. The slot's limit had a process killed, and the tree with it    kMemoryLimitExceeded
//   2. The agent ended it                                             kEvicted or kRuntimeExceeded
//   3. Any other OOM kill                                             kNodeOutOfMemory
//   4. A fork was refused under a process limit                       kProcessLimitExceeded
//   5. Otherwise                                                      kExited
//
// Under KillProcess a kill ends nothing, and is reported in `oom_killed` and the message.
Verdict judge(const SlotRecord& record, const Evidence& evidence);

// What the pod's counters show when the container's own could not be read at its end.
Evidence evidence_from_pod(cgroup::OomCounters at_start, cgroup::OomCounters at_end);

}  // namespace slotwarden::slot
