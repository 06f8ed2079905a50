// dispatch_bench submit|bare PODS NODES < MANIFEST: prints how many pods a second get a node, from the first
// request until a watch has shown them all. "submit" creates the manifest, a SlotJob or a Job, and leaves the
// rest to the cluster. "bare" creates the pods that the operator would make for that SlotJob, 32 at a time.
#include <set>

#include "common/api/fields.h"
#include "common/base/files.h"
#include "common/kube/watch.h"
#include "operator/runs/task_pod.h"

namespace slotwarden {
namespace {

struct Binding {
  std::string pod;
  std::string node;
};

void from_json(const nlohmann::json& json, Binding& binding) {
  binding = {text_of(field(json, "metadata"), "name"), text_of(field(json, "spec"), "nodeName")};
}

std::vector<kube::Request> bare_requests(const std::string& manifest, int pods, int nodes) {
  auto job = kube::decode<SlotJob>(manifest);
  job.meta.ns = "default";
  job.meta.uid = "00000000-0000-0000-0000-000000000000";
  std::vector<kube::Request> requests;
  for (int index = 0; index < pods; ++index) {
    const runs::PodOrder order{index, 0, fmt::format("sim-{}", index % nodes), job.spec.request()};
    requests.push_back(
        kube::create({kube::kPods, "default"}, runs::make_pod(job.meta, job.spec, "bare", order)));
  }
  return requests;
}

double measure(std::vector<kube::Request> requests, size_t pods) {
  runtime::Loop loop;
  kube::Client client(loop, kube::load_config());
  std::set<std::string> bound;
  const kube::Watch<Binding> watch(client,
                                   {.resource = kube::kPods, .skip = {"containers", "status", "volumes"}},
                                   {.changed = [&](const Binding& each) {
                                     if (!each.node.empty()) bound.insert(each.pod);
                                   }});
  loop.run_until([&] { return watch.synced(); });
  if (!bound.empty()) throw Error("the cluster already has pods");

  const auto began = runtime::Clock::now();
  for (kube::Request& request : requests) {
    client.send(std::move(request), [](const kube::Response& response) {
      if (!response.ok()) throw Error("{}", response.message);
    });
  }
  if (!loop.run_until([&] { return bound.size() >= pods; }, std::chrono::minutes(5))) {
    throw Error("only {} pods were placed", bound.size());
  }
  return static_cast<double>(pods) / std::chrono::duration<double>(runtime::Clock::now() - began).count();
}

}  // namespace
}  // namespace slotwarden

int main(int argc, char** argv) {
  using namespace slotwarden;
  if (argc != 4) return 2;
  const int pods = std::stoi(argv[2]);
  const std::string manifest = read_all(STDIN_FILENO, "the manifest", 1 << 20);
  const bool is_slot_job = text_of(nlohmann::json::parse(manifest), "kind") == SlotJob::kKind;
  const kube::Resource kind = is_slot_job ? kube::kSlotJobs : kube::Resource{"batch/v1", "jobs"};
  auto requests = std::string_view(argv[1]) == "bare"
                      ? bare_requests(manifest, pods, std::stoi(argv[3]))
                      : std::vector{kube::create({kind, "default"}, manifest)};
  fmt::print("{:.0f}\n", measure(std::move(requests), static_cast<size_t>(pods)));
}
