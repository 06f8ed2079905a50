#include "operator/jobs/sweeper.h"

#include "common/api/fields.h"

namespace slotwarden::jobs {

Sweeper::PodId Sweeper::id_of(const Pod& pod) {
  const ContainerStatus* task = pod.task->task();
  return {pod.meta.ns, pod.meta.name, pod.meta.uid,
          task != nullptr && task->finished ? *task->finished : pod.meta.created};
}

// A patch cannot change a UID, so naming it keeps each patch off another pod of the same name.
kube::Request Sweeper::unfinalize(const PodId& pod) {
  nlohmann::json patch;
  put(patch["metadata"], "uid", pod.uid);
  patch["metadata"]["$deleteFromPrimitiveList/finalizers"].push_back(names::kOutcomeFinalizer);
  return kube::strategic_patch({kube::kPods, pod.ns, pod.name}, serialize(patch));
}

void Sweeper::stop(const Pod& pod, const Stop& why) {
  nlohmann::json patch;
  put(patch["metadata"], "uid", pod.meta.uid);
  put(patch["metadata"]["annotations"], names::kStopAnnotation, encode_stop(why));
  put(patch["spec"], "activeDeadlineSeconds", 1);
  stops_.put("stop of " + pod.meta.key(),
             kube::merge_patch({kube::kPods, pod.meta.ns, pod.meta.name}, serialize(patch)));
}

void Sweeper::abandon(const Pod& pod) {
  const PodId id = id_of(pod);
  const std::string key = "removal of " + id.key();
  if (stops_.has(key)) return;
  stops_.put(key,
             kube::remove({kube::kPods, id.ns, id.name}, {.uid = id.uid, .grace = std::chrono::seconds(0)}),
             [this, id, key] { stops_.put(key, unfinalize(id)); });
}

void Sweeper::release(const Pod& pod) {
  if (!pod.task->has_finalizer || !released_.insert(pod.meta.key()).second) return;
  const PodId id = id_of(pod);
  outbox_.put("release of " + id.key(), unfinalize(id), [this, id] {
    if (discarded_.erase(id.key()) > 0) discard(id);
  });
}

void Sweeper::discard(const Pod& pod) {
  release(pod);
  if (!pod.meta.deletion_requested) discard(id_of(pod));
}

void Sweeper::discard(const PodId& pod) {
  // Deleting a pod that has no finalizer left is one write to etcd instead of two, so a release goes first.
  if (!discarded_.insert(pod.key()).second || outbox_.has("release of " + pod.key())) return;
  outbox_.put("deletion of " + pod.key(), kube::remove({kube::kPods, pod.ns, pod.name}, {.uid = pod.uid}));
}

void Sweeper::retire(const Pod& pod, Reason outcome) {
  release(pod);
  if (pod.meta.deletion_requested || discarded_.contains(pod.meta.key())) return;
  std::vector<PodId>& kept = kept_[pod.task->job_uid];
  if (std::ranges::find(kept, pod.meta.uid, &PodId::uid) != kept.end()) return;
  PodId id = id_of(pod);
  id.outcome = outcome;
  kept.insert(std::ranges::upper_bound(kept, id.ended, {}, &PodId::ended), id);
  if (kept.size() <= context_.options.keep_pods) return;

  std::map<Reason, int> counts;
  for (const PodId& each : kept) ++counts[each.outcome];
  const auto oldest =
      std::ranges::max_element(kept, {}, [&](const PodId& each) { return counts[each.outcome]; });
  discard(*oldest);
  kept.erase(oldest);
}

void Sweeper::forget(const std::string& key, const std::string& job_uid) {
  released_.erase(key);
  if (discarded_.erase(key) > 0) return;
  if (const auto kept = kept_.find(job_uid); kept != kept_.end()) {
    std::erase_if(kept->second, [&](const PodId& each) { return each.key() == key; });
  }
}

void Sweeper::forget_job(const std::string& job_uid, bool discard_pods) {
  const auto kept = kept_.extract(job_uid);
  if (!kept || !discard_pods) return;
  for (const PodId& pod : kept.mapped()) discard(pod);
}

}  // namespace slotwarden::jobs
