#include "tests/support/standin/kubelet.h"

#include "common/api/fields.h"
#include "common/api/verdict.h"

namespace slotwarden::standin {
namespace {

std::string task_of(const Pod& pod) {
  return fmt::format("{} {}", pod.task->job, pod.task->index);
}

void say(std::string_view event, const Pod& pod) {
  fmt::print("{} {} {} {}\n", event, task_of(pod), pod.node, pod.meta.name);
}

kube::Request status_patch(const Pod& pod, const char* phase, const std::string& reason,
                           const std::string& state) {
  return kube::merge_patch(
      {kube::kPods, pod.meta.ns, pod.meta.name, "status"},
      fmt::format(
          R"({{"metadata":{{"uid":"{}"}},"status":{{"phase":"{}","reason":"{}","observedGeneration":{},
                      "containerStatuses":[{{"name":"task","state":{}}}]}}}})",
          pod.meta.uid, phase, reason, pod.meta.generation, state));
}

}  // namespace

void from_json(const nlohmann::json& json, PlayedPod& played) {
  from_json(json, played.pod);
  read(field(json, "metadata"), "annotations", played.annotations);
  played.past_deadline = field(field(json, "spec"), "activeDeadlineSeconds") == 1;
}

Kubelet::Kubelet(kube::Client& client, KubeletOptions options)
    : client_(client),
      options_(std::move(options)),
      watch_(client, {.resource = kube::kPods, .skip = {"env", "volumes", "volumeMounts", "tolerations"}},
             {.changed = [this](PlayedPod played) { changed(std::move(played)); },
              .deleted =
                  [this](const kube::ObjectId& id, const auto&) {
                    if (auto run = runs_.extract(id.uid)) halt(run.mapped());
                  }}) {}

void Kubelet::changed(PlayedPod played) {
  if (!played.pod.task || !played.pod.node.starts_with(options_.prefix)) return;
  const auto [entry, is_new] = runs_.try_emplace(played.pod.meta.uid);
  Run& run = entry->second;
  run.played = std::move(played);
  const Pod& pod = run.played.pod;
  if (is_new) run.running = !pod.ended();
  if (is_new && run.running) start(run);

  if (pod.ended() && !is_new && pod.task->task() != nullptr)
    tell(pod.meta.uid, pod, pod.task->task()->exit_code);
  if (run.running && (run.played.past_deadline || pod.meta.deletion_requested)) {
    if (std::exchange(run.stopping, true)) return;
    // It takes a while to die, so that an operator which does not wait for that shows an overlap.
    run.timer = client_.loop().after(std::chrono::seconds(1), [this, &run] {
      finish(run, 137, run.played.past_deadline ? "DeadlineExceeded" : "");
    });
  } else if (pod.ended() && pod.meta.deletion_requested && !std::exchange(run.deleted, true)) {
    client_.send(kube::remove({kube::kPods, pod.meta.ns, pod.meta.name},
                              {.uid = pod.meta.uid, .grace = std::chrono::seconds(0)}));
  }
}

void Kubelet::start(Run& run) {
  const Pod& pod = run.played.pod;
  const Labels& annotations = run.played.annotations;
  say(running_tasks_.contains(task_of(pod)) ? "overlap" : "start", pod);
  running_tasks_.insert(task_of(pod));
  if (pod.node == options_.rejecting || annotations.contains("standin/rejected")) {
    return finish(run, 137, "UnexpectedAdmissionError");
  }
  if (pod.node == options_.failing) return finish(run, 1);
  if (annotations.contains("standin/needs") &&
      pod.slot_memory < parse_bytes(annotations.at("standin/needs"))) {
    return finish(run, 137, "",
                  encode_verdict({.reason = Reason::kMemoryLimitExceeded, .message = "It needed more."}));
  }

  const bool ends = annotations.contains("standin/run");
  const Duration length = ends ? parse_duration(annotations.at("standin/run")) : Duration::max();
  // Like kubelet, it reports a short run only once it is over.
  if (length >= std::chrono::seconds(1)) {
    client_.send(status_patch(pod, "Running", "",
                              fmt::format(R"({{"running":{{"startedAt":"{}"}}}})", to_string(wall_clock()))));
  }
  if (!ends) return;
  const int exit_code =
      IndexSet::parse(value_of(annotations, "standin/failing")).contains(pod.task->index) ? 1 : 0;
  run.timer = client_.loop().after(length, [this, &run, exit_code] { finish(run, exit_code); });
}

void Kubelet::halt(Run& run) {
  if (std::exchange(run.running, false)) running_tasks_.erase(running_tasks_.find(task_of(run.played.pod)));
  run.timer.cancel();
}

void Kubelet::finish(Run& run, int exit_code, const std::string& pod_reason, const std::string& message) {
  halt(run);
  const Pod& pod = run.played.pod;
  const std::string state =
      fmt::format(R"({{"terminated":{{"exitCode":{},"message":{},"startedAt":"{}","finishedAt":"{}"}}}})",
                  exit_code, serialize(message), to_string(pod.meta.created), to_string(wall_clock()));
  client_.send(status_patch(pod, exit_code == 0 ? "Succeeded" : "Failed", pod_reason, state),
               [this, pod, exit_code](const kube::Response& response) {
                 if (response.ok()) tell(pod.meta.uid, pod, exit_code);
               });
}

// An end counts once the API server has it, which either the answer or the watch may show first.
void Kubelet::tell(const std::string& uid, const Pod& pod, int exit_code) {
  if (exit_code <= 1 && told_.insert(uid).second) say(exit_code == 0 ? "succeed" : "fail", pod);
}

}  // namespace slotwarden::standin
