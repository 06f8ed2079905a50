#include "operator/controller/watches.h"

#include "common/api/fields.h"

namespace slotwarden::controller {
namespace {

template <class T>
auto watch(kube::Client& client, kube::Selection selection, kube::WatchHandlers<T> handlers) {
  return std::make_unique<kube::Watch<T>>(client, std::move(selection), std::move(handlers));
}

ObjectMeta meta_of(const kube::ObjectId& id) {
  return {.ns = id.ns, .name = id.name, .uid = id.uid};
}

}  // namespace

void from_json(const nlohmann::json& json, ResourceQuota& quota) {
  read(json, "metadata", quota.meta);
}

Watches::Watches(kube::Client& client, std::function<void(Event)> deliver)
    : client_(client), deliver_(std::move(deliver)) {
  watch_pool();
}

template <class T>
kube::WatchHandlers<T> Watches::handlers() {
  return {.changed =
              [this](T object) {
                if constexpr (std::is_same_v<T, NodeReport>) {
                  deliver_(ReportSeen{std::move(object), reports_->synced()});
                } else {
                  deliver_(std::move(object));
                }
              },
          .deleted = [this](const kube::ObjectId& id,
                            std::optional<T> last) { deliver_(Deleted<T>{meta_of(id), std::move(last)}); },
          .synced = [this] { start_next(); }};
}

void Watches::start_next() {
  if (!nodes_->synced() || !reports_->synced() || !policies_->synced() || !groups_->synced()) return;
  if (!jobs_) return watch_jobs();
  if (!pods_ && jobs_->synced()) watch_pods();
}

void Watches::watch_pool() {
  auto on_report = handlers<NodeReport>();
  on_report.malformed = [this](const kube::ObjectId& id, const auto&) {
    deliver_(Deleted<NodeReport>{meta_of(id)});
  };
  nodes_ = watch(client_, {.resource = kube::kNodes, .skip = {"images", "annotations"}}, handlers<Node>());
  reports_ = watch(client_, {kube::kNodeReports}, on_report);
  policies_ = watch(client_, {kube::kSlotPolicies}, handlers<SlotPolicy>());
  groups_ = watch(client_, {kube::kQuotaGroups}, handlers<QuotaGroup>());
}

void Watches::watch_jobs() {
  auto on_job = handlers<SlotJob>();
  on_job.malformed = [this](const kube::ObjectId& id, const std::string& problem) {
    deliver_(JobUnreadable{meta_of(id), problem});
  };
  jobs_ = watch(client_, {kube::kSlotJobs}, on_job);
  resource_quotas_ = watch<ResourceQuota>(
      client_, {kube::kResourceQuotas},
      {.changed = [this](const ResourceQuota& quota) { deliver_(ResourceQuotaChanged{quota.meta.ns}); },
       .deleted = [this](const kube::ObjectId& id, const auto&) { deliver_(ResourceQuotaChanged{id.ns}); }});
}

void Watches::watch_pods() {
  auto on_pod = handlers<Pod>();
  on_pod.synced = [this] { deliver_(Listed{}); };
  pods_ = watch(client_,
                {.resource = kube::kPods,
                 .skip = {"env", "command", "args", "volumes", "volumeMounts", "tolerations", "affinity",
                          "securityContext"}},
                on_pod);
}

}  // namespace slotwarden::controller
