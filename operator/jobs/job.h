#pragma once

#include <map>
#include <set>

#include "common/kube/events.h"
#include "operator/jobs/ledger.h"

namespace slotwarden::jobs {

// Slows a job whose pods Kubernetes will not take for now, so that it does not ask in a loop.
struct Brake {
  Waiting why;
  bool stopped = false;         // It starts nothing until `resume` fires.
  int32_t window = 1;           // How many of its tasks may be without a bound pod. Each that binds adds one.
  int refusals = 0;             // In a row.
  std::set<std::string> avoid;  // Nodes that kube-scheduler turned down, until `resume` fires.
  runtime::Timer resume;
};

// One SlotJob, as the operator holds it.
struct Job {
  Job(SlotJob object, int32_t most_stopped)
      : meta(std::move(object.meta)),
        ledger(std::move(object.spec), object.status, most_stopped, meta),
        stored(std::move(object.status)),
        release(stored.observed_release),
        after_completed(stored.after_completed) {}

  const JobSpec& spec() const { return ledger.spec(); }
  // Names the tasks that are expected to fare alike: this job's, or those of its namespace's one-task jobs.
  std::string work() const { return spec().count > 1 ? meta.uid : meta.ns + "/"; }
  kube::EventSubject subject() const {
    return {SlotJob::kApiVersion, SlotJob::kKind, meta.ns, meta.name, meta.uid};
  }

  ObjectMeta meta;
  Ledger ledger;
  JobStatus stored;  // What the API server has.
  std::string release;
  std::vector<std::string> after_completed;
  std::optional<Waiting> dependency;  // Why `after` holds it back.
  std::unique_ptr<Brake> brake;

  std::vector<Bytes> queue_keys;   // The ledger's queue for each batch of the latest Demand.
  std::set<std::string> attempts;  // By their pods' keys.
  int32_t unbound = 0;             // Attempts that have no bound pod yet.
  std::map<TaskIndex, std::string> slow_starts;
  std::vector<std::string> unsaved;  // Attempts whose outcome is in the ledger and not yet being stored.

  // The StatusWriter's.
  bool writing = false;
  bool dirty = false;
  bool reword = false;  // Write the waiting message even if its reason is the same.
  runtime::Clock::time_point written;
  runtime::Timer write_timer;
  runtime::Timer ttl_timer;
};

// By "namespace/name".
using JobMap = std::map<std::string, Job>;

}  // namespace slotwarden::jobs
