#pragma once

#include <deque>
#include <unordered_set>

#include "operator/jobs/context.h"
#include "operator/jobs/outcome.h"

namespace slotwarden::jobs {

// Every write to a task's pod after its creation: stopping it, letting it go, and keeping the newest finished
// ones for their logs. Asking twice does no harm.
class Sweeper {
 public:
  explicit Sweeper(Context& context)
      : context_(context), stops_(context.client, 8), outbox_(context.client, 16) {}

  // Has kubelet end the pod, which then stays with its logs.
  void stop(const Pod& pod, const Stop& why);
  // Removes a pod that no kubelet will report on.
  void abandon(const Pod& pod);
  // Takes the finalizer off.
  void release(const Pod& pod);
  // Releases and deletes it.
  void discard(const Pod& pod);
  // Releases a pod whose outcome is stored, and discards the oldest of its job's commonest outcome if the job
  // now has too many.
  void retire(const Pod& pod, Reason outcome);

  // The pod is gone.
  void forget(const std::string& key, const std::string& job_uid);
  void forget_job(const std::string& job_uid, bool discard_pods);

 private:
  struct PodId {
    std::string ns;
    std::string name;
    std::string uid;
    Time ended;
    Reason outcome = Reason::kSucceeded;
    std::string key() const { return ns + "/" + name; }
  };

  static PodId id_of(const Pod& pod);
  static kube::Request unfinalize(const PodId& pod);
  void discard(const PodId& pod);

  Context& context_;
  pool::Outbox stops_;  // Apart, so that they do not queue behind a backlog of deletions.
  pool::Outbox outbox_;
  std::unordered_map<std::string, std::vector<PodId>> kept_;  // By job UID, oldest first.
  // Keys of pods that still exist.
  std::unordered_set<std::string> released_;
  std::unordered_set<std::string> discarded_;
};

}  // namespace slotwarden::jobs
