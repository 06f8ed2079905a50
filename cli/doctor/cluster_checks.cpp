#include <map>
#include <set>

#include "cli/doctor/checks.h"
#include "cli/objects/jobs.h"
#include "common/api/fields.h"

namespace slotwarden::cli {
namespace {

constexpr const char* kChartRemedy = "Install the chart, or run helm upgrade to restore it.";

Finding not_allowed(std::string check, const kube::Response& response) {
  if (!response.forbidden()) throw failure_of(response);
  return {std::move(check), Finding::Result::kWarning, "Not checked: " + response.message,
          "Run doctor as an admin."};
}

Finding check_crds(Session& session) {
  // The API group's own path lists its resources, for any user.
  const kube::Response response = session.client().send(kube::list_page({{SlotJob::kApiVersion, ""}}, 1));
  if (!response.ok() && !response.not_found()) return not_allowed("crds", response);
  const nlohmann::json group = response.ok() ? nlohmann::json::parse(response.body) : nlohmann::json();
  std::set<std::string> served;
  for (const nlohmann::json& resource : field(group, "resources")) served.insert(text_of(resource, "name"));

  auto missing = [&](std::initializer_list<kube::Resource> kinds) {
    std::vector<std::string> names;
    for (const kube::Resource& kind : kinds) {
      if (!served.contains(std::string(kind.plural))) names.emplace_back(kind.plural);
    }
    return joined(names, ", ");
  };
  const std::string core =
      missing({kube::kSlotJobs, kube::kSlotPolicies, kube::kNodeReports, kube::kQuotaGroups});
  if (!core.empty())
    return {"crds", Finding::Result::kFailed, "The cluster lacks " + core + ".", kChartRemedy};
  const std::string others = missing({kube::kSpoolTickets, kube::kRecordBatches, kube::kJobCounters});
  if (others.empty()) return {"crds", Finding::Result::kOk, "The cluster knows all of Slotwarden's kinds."};
  return {"crds", Finding::Result::kWarning,
          "The cluster lacks " + others + ", so files, records or HTCondor's commands do not work.",
          kChartRemedy};
}

Finding judge_lease(const nlohmann::json& lease) {
  const nlohmann::json& spec = field(lease, "spec");
  std::string holder = text_of(spec, "holderIdentity");
  Time renewed;
  int32_t seconds = 0;
  read(spec, "renewTime", renewed);
  read(spec, "leaseDurationSeconds", seconds);
  std::string remedy = fmt::format("See kubectl -n {} describe deployment slotwarden-operator",
                                   text_of(field(lease, "metadata"), "namespace"));
  if (holder.empty())
    return {"operator", Finding::Result::kFailed, "No operator leads, so no task starts.", remedy};
  // Twice, to allow for this machine's clock.
  if (wall_clock() - renewed > 2 * std::chrono::seconds(seconds)) {
    return {"operator", Finding::Result::kFailed,
            fmt::format("{} last renewed its lease {} ago, so no task starts.", holder, age_since(renewed)),
            remedy};
  }
  return {"operator", Finding::Result::kOk, holder + " leads."};
}

Finding check_operator(Session& session) {
  Finding finding{"operator", Finding::Result::kFailed, "No operator has ever run here.", kChartRemedy};
  kube::Response response =
      session.client().for_each({.resource = kube::kLeases, .fields = "metadata.name=slotwarden-operator"},
                                [&](const nlohmann::json& lease) {
                                  if (finding.result != Finding::Result::kOk) finding = judge_lease(lease);
                                });
  return response.ok() ? finding : not_allowed("operator", response);
}

Finding check_runtime_class(Session& session) {
  const std::string name = names::kRuntimeClass;
  kube::Response response = session.client().send(kube::get({kube::kRuntimeClasses, "", name}));
  if (response.not_found()) {
    return {"class", Finding::Result::kFailed, "The RuntimeClass " + name + " is missing.", kChartRemedy};
  }
  if (!response.ok()) return not_allowed("class", response);
  std::string handler = text_of(kube::parse_lean(response.body), "handler");
  if (handler == name)
    return {"class", Finding::Result::kOk, "The RuntimeClass " + name + " names our handler."};
  return {
      "class", Finding::Result::kFailed,
      fmt::format("The RuntimeClass {} names the handler {}, so tasks run without the hook.", name, handler),
      "Delete the RuntimeClass, then run helm upgrade."};
}

bool pod_is_ready(const nlohmann::json& pod) {
  bool ready = false;
  for_each_in(field(pod, "status"), "conditions", [&](const nlohmann::json& condition) {
    if (text_of(condition, "type") == "Ready") ready = text_of(condition, "status") == "True";
  });
  return ready;
}

}  // namespace

std::vector<Finding> check_cluster(Session& session) {
  return {check_crds(session), check_operator(session), check_runtime_class(session)};
}

std::vector<NodeFacts> gather_nodes(Session& session) {
  std::map<std::string, NodeFacts> nodes;
  for (NodeReport& report : session.list<NodeReport>({kube::kNodeReports})) {
    nodes[report.meta.name].report = std::move(report.status);
  }
  // Not everybody may list these two, and the reports say most of what matters.
  session.client().for_each({.resource = kube::kNodes, .skip = {"status"}}, [&](const nlohmann::json& node) {
    read(field(node, "spec"), "unschedulable", nodes[text_of(field(node, "metadata"), "name")].cordoned);
  });
  std::map<std::string, bool> agents;
  kube::Response listed = session.client().for_each(
      {.resource = kube::kPods,
       .labels = "app.kubernetes.io/name=slotwarden,app.kubernetes.io/component=agent"},
      [&](const nlohmann::json& pod) {
        agents[text_of(field(pod, "spec"), "nodeName")] |= pod_is_ready(pod);
      });

  std::vector<NodeFacts> facts;
  for (auto& [name, node] : nodes) {
    node.name = name;
    if (listed.ok()) node.agent = NodeFacts::Agent::kAbsent;
    if (agents.contains(name))
      node.agent = agents[name] ? NodeFacts::Agent::kReady : NodeFacts::Agent::kNotReady;
    facts.push_back(std::move(node));
  }
  return facts;
}

}  // namespace slotwarden::cli
