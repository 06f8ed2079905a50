#include <thread>

#include "shim/hook/stages.h"
#include "shim/hook/termination.h"
#include "shim/slot/judge.h"
#include "shim/slot/kernel_log.h"

namespace slotwarden::hook {
namespace {

// The keeper has nearly always gone by now. The bound is for one that is stopped.
void await_keeper(const slot::Store& store, const std::string& id) {
  const slot::Uptime deadline = slot::uptime() + std::chrono::seconds(3);
  while (store.is_kept(id) && slot::uptime() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

// What outlives the container's cgroup, for when its counters were not read at the end.
slot::Evidence surviving_evidence(const slot::Record& record) {
  slot::Evidence found = slot::KernelLog(record, slot::KernelLog::From::kContainerStart).read();
  // The log tells this container's kills from a sidecar's, and the pod's counters do not.
  if (found.oom_kills > 0 || !record.pod_baseline || !record.pod_cgroup) return found;
  const auto pod = cgroup::open(cgroup::find_hierarchy(), *record.pod_cgroup);
  if (!pod) return found;
  const slot::PodCounters now{pod->limit_ooms().value_or(0), pod->oom_kills().value_or(0)};
  return slot::merged(std::move(found), slot::evidence_from_pod(*record.pod_baseline, now));
}

void deliver_verdict(const slot::Store& store, const slot::Record& record) {
  await_keeper(store, record.id);
  slot::Evidence evidence = store.evidence(record.id);
  if (!evidence.complete) evidence = slot::merged(std::move(evidence), surviving_evidence(record));
  write_verdict(record.termination_file, slot::judge(record, evidence));
  release_termination_file(record.termination_file);
}

}  // namespace

void poststop(const slot::Store& store, const State& state) {
  const auto record = store.find(state.id);
  if (!record) return;
  try {
    if (!record->termination_file.empty()) deliver_verdict(store, *record);
  } catch (const std::exception&) {
    store.remove(*record);  // The slot's memory is free, whatever became of the pod's folder.
    throw;
  }
  store.remove(*record);
}

}  // namespace slotwarden::hook
