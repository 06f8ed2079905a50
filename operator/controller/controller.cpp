#include "operator/controller/controller.h"

#include "common/api/fields.h"
#include "common/runtime/log.h"

namespace slotwarden::controller {
namespace {

// Changes that arrive together are decided together.
constexpr auto kCycleGap = std::chrono::milliseconds(5);

template <class T>
auto watch(kube::Client& client, kube::Selection selection, kube::WatchHandlers<T> handlers) {
  return std::make_unique<kube::Watch<T>>(client, std::move(selection), std::move(handlers));
}

// "NoReport", for a label's value.
std::string state_label(negotiator::NodeState state) {
  constexpr std::array kLabels{"Open",        "NotReady",   "Cordoned", "NoReport",
                               "StaleReport", "HookBroken", "Pressure", "BackedOff"};
  return kLabels.at(static_cast<size_t>(state));
}

}  // namespace

void from_json(const nlohmann::json& json, ResourceQuota& quota) {
  read(json, "metadata", quota.meta);
}

Controller::Controller(kube::Client& client, metrics::Registry& metrics, const ControllerOptions& options)
    : client_(client),
      metrics_(metrics),
      cycles_(client.loop(), kCycleGap, [this] { cycle(); }),
      events_(client, {.component = "slotwarden-operator", .host = options.identity}),
      negotiator_(options.negotiator),
      outbox_(client, 4),
      pool_(client.loop(), outbox_, negotiator_, options.pool,
            {.changed = [this] { cycles_.request(); },
             .lost = [this](const std::string& node) { attempts_.node_lost(node); }}),
      groups_(client.loop(), outbox_, negotiator_),
      context_{client.loop(), client, events_,      metrics,
               negotiator_,   pool_,  options.jobs, [this] { cycles_.request(); }},
      jobs_(context_, {.respecified = std::bind_front(&jobs::Attempts::job_respecified, &attempts_),
                       .leaving = std::bind_front(&jobs::Attempts::job_leaving, &attempts_),
                       .outcomes_stored = std::bind_front(&jobs::Attempts::outcomes_stored, &attempts_)}),
      attempts_(context_, jobs_) {
  metrics.on_scrape([this](metrics::Registry& scrape) { describe(scrape); });
  watch_pool();
}

// The order of the lists matters. A job's holds are weighed against the policies, and a pod whose job or node
// is unknown is taken for an orphan.
void Controller::watch_pool() {
  const auto synced = [this] {
    if (!slot_jobs_ && nodes_->synced() && reports_->synced() && policies_->synced() &&
        quota_groups_->synced()) {
      watch_jobs();
    }
  };
  nodes_ =
      watch<Node>(client_, {.resource = kube::kNodes, .skip = {"images", "annotations"}},
                  {.changed = [this](Node node) { pool_.set_node(std::move(node)); },
                   .deleted = [this](const kube::ObjectId& id, const auto&) { pool_.remove_node(id.name); },
                   .synced = synced});
  reports_ = watch<NodeReport>(
      client_, {kube::kNodeReports},
      {.changed = [this](NodeReport report) { pool_.set_report(std::move(report), reports_->synced()); },
       .deleted = [this](const kube::ObjectId& id, const auto&) { pool_.remove_report(id.name); },
       .synced = synced,
       .malformed = [this](const kube::ObjectId& id, const auto&) { pool_.remove_report(id.name); }});
  policies_ = watch<SlotPolicy>(client_, {kube::kSlotPolicies},
                                {.changed =
                                     [this](SlotPolicy policy) {
                                       pool_.set_policy(std::move(policy));
                                       jobs_.policies_changed();
                                     },
                                 .deleted =
                                     [this](const kube::ObjectId& id, const auto&) {
                                       pool_.remove_policy(id.name);
                                       jobs_.policies_changed();
                                     },
                                 .synced = synced});
  quota_groups_ = watch<QuotaGroup>(client_, {kube::kQuotaGroups},
                                    {.changed =
                                         [this](QuotaGroup group) {
                                           groups_.set(std::move(group));
                                           cycles_.request();
                                         },
                                     .deleted =
                                         [this](const kube::ObjectId& id, const auto&) {
                                           groups_.remove(id.name);
                                           cycles_.request();
                                         },
                                     .synced = synced});
}

void Controller::watch_jobs() {
  slot_jobs_ =
      watch<SlotJob>(client_, {kube::kSlotJobs},
                     {.changed = [this](SlotJob job) { jobs_.set(std::move(job)); },
                      .deleted =
                          [this](const kube::ObjectId& id, const auto&) {
                            jobs_.remove(id.ns + "/" + id.name, true);
                            attempts_.set_unreadable(id.uid, false);
                          },
                      .synced =
                          [this] {
                            if (!pods_) watch_pods();
                          },
                      .malformed =
                          [this](const kube::ObjectId& id, const std::string& problem) {
                            attempts_.set_unreadable(id.uid, true);
                            events_.record({SlotJob::kApiVersion, SlotJob::kKind, id.ns, id.name, id.uid},
                                           kube::EventType::kWarning, "Unreadable", problem);
                          }});
  const auto quota_changed = [this](const std::string& ns) { jobs_.resource_quota_changed(ns); };
  resource_quotas_ =
      watch<ResourceQuota>(client_, {kube::kResourceQuotas},
                           {.changed = [=](const ResourceQuota& quota) { quota_changed(quota.meta.ns); },
                            .deleted = [=](const kube::ObjectId& id, const auto&) { quota_changed(id.ns); }});
}

void Controller::watch_pods() {
  const kube::Selection selection{.resource = kube::kPods,
                                  .skip = {"env", "command", "args", "volumes", "volumeMounts", "tolerations",
                                           "affinity", "securityContext"}};
  pods_ = watch<Pod>(
      client_, selection,
      {.changed = [this](Pod pod) { attempts_.pod_changed(std::move(pod)); },
       .deleted = [this](const kube::ObjectId& id,
                         std::optional<Pod> last) { attempts_.pod_deleted(id.ns, id.name, std::move(last)); },
       .synced =
           [this] {
             runtime::log_info("the cluster is listed");
             cycles_.request();
           }});
}

void Controller::cycle() {
  if (!ready()) return;
  const auto began = runtime::Clock::now();
  const bool pool_changed = pool_.publish();
  groups_.publish();
  jobs_.publish_demands();

  const Time now = wall_clock();
  const negotiator::Decisions decisions = negotiator_.cycle(now, attempts_.room());
  for (const negotiator::Placement& placement : decisions.placements) attempts_.start(placement);
  for (const negotiator::Preemption& preemption : decisions.preemptions) attempts_.preempt(preemption);
  metrics_
      .histogram("slotwarden_cycle_seconds", "How long each negotiation cycle took.",
                 {0.0001, 0.001, 0.01, 0.1, 1, 10})
      .observe(std::chrono::duration<double>(runtime::Clock::now() - began).count());
  metrics_.counter("slotwarden_placements_total", "Tasks that were given a slot.")
      .add(static_cast<double>(decisions.placements.size()));
  metrics_
      .counter("slotwarden_rejections_total", "Tasks that were tried and did not fit the pool or a quota.")
      .add(static_cast<double>(decisions.rejections));

  attempts_.launch();
  jobs_.flush_statuses(pool_changed);
  groups_.refresh_statuses();

  next_cycle_.cancel();
  // With no room, the next cycle comes when pods have been created.
  if (decisions.run_again && (attempts_.room() > 0 || *decisions.run_again > now)) {
    next_cycle_ = client_.loop().after(*decisions.run_again - now, [this] { cycles_.request(); });
  }
}

void Controller::describe(metrics::Registry& scrape) const {
  if (!ready()) return;
  jobs_.describe(scrape);
  groups_.describe(scrape);
  std::map<negotiator::NodeState, int> nodes = pool_.count_nodes();
  nodes.try_emplace(negotiator::NodeState::kOpen, 0);
  for (const auto& [state, count] : nodes) {
    scrape
        .gauge("slotwarden_nodes", "Nodes, by whether they take tasks or why not.",
               {{"state", state_label(state)}})
        .set(count);
  }
}

}  // namespace slotwarden::controller
