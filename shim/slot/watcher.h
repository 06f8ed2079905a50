#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "common/base/fd.h"
#include "shim/cgroup/cgroup.h"
#include "shim/slot/kernel_log.h"
#include "shim/slot/slot_record.h"
#include "shim/slot/store.h"

namespace slotwarden::slot {

// Watches one live container by kernel notification: notes OOM kills and refused forks in its evidence, and
// kills the rest of the tree where the kernel does not. It has no loop and no thread: poll descriptor() and
// call on_ready(). It sleeps until the kernel speaks; sample() and repair() happen when the owner calls them.
//
// Each container has two: one in the keeper that the hook leaves beside it, and one in the agent. Either is
// enough, and they do not disturb each other. Each holds 20 to 35 descriptors.
class Watcher {
 public:
  // Null if the container's cgroup is already gone. `store` must outlive the watcher. A caller that has the
  // pod's cgroup open may hand it over.
  static std::unique_ptr<Watcher> open(const Store& store, const cgroup::Hierarchy& hierarchy,
                                       SlotRecord record, std::unique_ptr<cgroup::Cgroup> pod = nullptr);

  const SlotRecord& slot_record() const { return record_; }
  // For exists(), processes(), cpu_time(), compare(), signal() and kill().
  cgroup::Cgroup& cgroup() const { return *cgroup_; }

  // Readable (level-triggered) when on_ready() has work.
  int descriptor() const { return epoll_.get(); }
  // Never blocks. Returns whether it found a new OOM kill or refused fork.
  bool on_ready();

  // Reads the counters and the present use, and notes what is new.
  void sample();

  // Writes back the settings that something undid, and notes that in the evidence.
  std::vector<cgroup::Drift> repair();

  // Holds the whole pod to its slot, which kubelet does only when every container has a memory limit, and to
  // the task's CPU cap. Writes back its CPU weight. Drift is noted as "pod/FILE". This is the agent's job, at
  // once and every few seconds: the hook writes to no cgroup but its container's.
  void confine_pod();

  // The last reading, to be made as soon as the container's first process has ended. It may wait 0.1 s.
  // It is noted together with `news`.
  Evidence finish(const Evidence& news = {});

 private:
  Watcher(const Store& store, SlotRecord record);

  bool subscribe(const cgroup::Hierarchy& hierarchy);
  void listen(int operation);
  void look_again_in(std::chrono::milliseconds delay);
  bool slot_ran_out_lately();
  std::optional<int64_t> forks_past_own_limit() const;
  bool read_counters();
  std::optional<cgroup::MemoryUse> slot_use() const;
  void read_use();
  void save();
  void note_drift(const std::vector<cgroup::Drift>& drift);

  const Store& store_;
  SlotRecord record_;
  // At the last reading, so that a sidecar's earlier kills are past.
  std::optional<cgroup::OomCounters> pod_baseline_;
  cgroup::Hierarchy hierarchy_;
  std::unique_ptr<cgroup::Cgroup> cgroup_;
  std::unique_ptr<cgroup::Cgroup> pod_;
  std::unique_ptr<cgroup::OomNotifier> oom_notifier_;
  std::unique_ptr<cgroup::OomNotifier> pod_oom_notifier_;
  Fd fork_notifier_;
  Fd timer_;
  Fd epoll_;
  KernelLog kernel_log_;

  Evidence seen_;
  Evidence saved_;
  bool pod_was_confined_ = false;
  bool pod_was_capped_ = false;
  int64_t kills_counted_ = 0;
  int64_t limit_kills_counted_ = 0;
  int64_t limit_ooms_ = 0;
  int64_t settled_ooms_ = 0;  // Those whose kills, if they were this container's, have been counted.
  std::optional<Uptime> last_limit_oom_;
  std::chrono::milliseconds next_look_{};
};

// What outlives a container's cgroup, for when its counters could not be read at its end.
Evidence surviving_evidence(const cgroup::Hierarchy& hierarchy, const SlotRecord& record, KernelLog& log);

}  // namespace slotwarden::slot
