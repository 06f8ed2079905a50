#include "tests/support/simulation/api_server.h"

#include <nlohmann/json.hpp>

namespace slotwarden::simulation {

void ApiServer::stamp(ObjectMeta& meta) {
  meta.resource_version = std::to_string(++version_);
  if (!meta.uid.empty()) return;
  // These differ so little that a job which replaces another often gets the same names for its pods.
  meta.uid = "uid-" + meta.resource_version;
  meta.generation = 1;
  meta.created = world_.now();
}

void ApiServer::tell(const controller::Event& event) const {
  for (const auto& watcher : watchers_) watcher(event);
}

void ApiServer::create(SlotJob job) {
  stamp(job.meta);
  tell(jobs_[job.meta.key()] = job);
}

void ApiServer::edit(const std::string& job, const std::function<void(SlotJob&)>& change) {
  SlotJob& stored = jobs_.at(job);
  change(stored);
  stamp(stored.meta);
  tell(stored);
}

std::optional<std::string> ApiServer::store_status(const effects::StoreStatus& write, bool check_version) {
  const auto job = jobs_.find(write.job.key());
  if (job == jobs_.end() || job->second.meta.uid != write.job.uid) return std::nullopt;
  if (check_version && job->second.meta.resource_version != write.job.resource_version) return std::nullopt;
  edit(job->first, [&](SlotJob& stored) { stored.status = write.status; });
  return job->second.meta.resource_version;
}

void ApiServer::delete_job(const std::string& job) {
  const SlotJob last = jobs_.extract(job).mapped();
  tell(controller::Deleted<SlotJob>{last.meta, last});
}

const Pod* ApiServer::find(const runs::PodId& pod) const {
  const auto found = pods_.find(pod.key());
  return found != pods_.end() && found->second.meta.uid == pod.uid ? &found->second : nullptr;
}

void ApiServer::create_pod(const std::string& json) {
  Pod pod;
  from_json(nlohmann::json::parse(json), pod);
  if (world_.breaks(BrokenRule::kOneNameForAnAttempt) && pods_.contains(pod.meta.key()))
    pod.meta.name += "-again";
  if (world_.breaks(BrokenRule::kFinalizerUntilStored)) pod.task->has_finalizer = false;
  if (pods_.contains(pod.meta.key())) return;
  stamp(pod.meta);
  world_.count("pods");
  tell(pods_[pod.meta.key()] = pod);
}

void ApiServer::edit(const runs::PodId& pod, const std::function<void(Pod&)>& change) {
  if (find(pod) == nullptr) return;
  Pod& stored = pods_.at(pod.key());
  change(stored);
  stamp(stored.meta);
  if (!stored.meta.deletion_requested || stored.meta.deletion_has_grace || stored.task->has_finalizer) {
    return tell(stored);
  }
  const Pod last = pods_.extract(pod.key()).mapped();
  tell(controller::Deleted<Pod>{last.meta, last});
}

void ApiServer::delete_pod(const runs::PodId& pod, bool force) {
  edit(pod, [&](Pod& stored) {
    ObjectMeta& meta = stored.meta;
    if (!meta.deletion_requested) {
      meta.deletion_requested = world_.now();
      meta.deletion_has_grace = true;
      ++meta.generation;
    }
    if (force || stored.ended()) meta.deletion_has_grace = false;
  });
}

void ApiServer::create(Node node) {
  stamp(node.meta);
  tell(nodes_[node.meta.name] = node);
}

void ApiServer::delete_node(const std::string& name) {
  const Node last = nodes_.extract(name).mapped();
  tell(controller::Deleted<Node>{last.meta, last});
}

}  // namespace slotwarden::simulation
