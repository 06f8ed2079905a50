#pragma once

#include <memory>

#include "common/kube/watch.h"
#include "operator/jobs/attempts.h"
#include "operator/pool/groups.h"

namespace slotwarden::controller {

struct ControllerOptions {
  jobs::JobOptions jobs;
  pool::PoolOptions pool;
  negotiator::Options negotiator;
  std::string identity;
};

// Only that it has changed matters.
struct ResourceQuota {
  ObjectMeta meta;
};

void from_json(const nlohmann::json& json, ResourceQuota& quota);

// The leader's work, from construction on: it watches the cluster, runs a negotiation cycle after each change
// and carries out the decisions. One thread, the loop's, owns all of its state.
class Controller {
 public:
  // Both must outlive it, and the loop must not run once it is destroyed.
  Controller(kube::Client& client, metrics::Registry& metrics, const ControllerOptions& options);

  // Whether it has listed everything and is matching.
  bool ready() const { return pods_ && pods_->synced(); }

 private:
  void watch_pool();
  void watch_jobs();
  void watch_pods();
  void cycle();
  void describe(metrics::Registry& scrape) const;

  template <class T>
  using Watch = std::unique_ptr<kube::Watch<T>>;

  kube::Client& client_;
  metrics::Registry& metrics_;
  pool::Debounce cycles_;
  runtime::Timer next_cycle_;
  kube::EventRecorder events_;
  negotiator::Negotiator negotiator_;
  pool::Outbox outbox_;
  pool::Pool pool_;
  pool::Groups groups_;
  jobs::Context context_;
  jobs::JobTable jobs_;
  jobs::Attempts attempts_;

  Watch<Node> nodes_;
  Watch<NodeReport> reports_;
  Watch<SlotPolicy> policies_;
  Watch<QuotaGroup> quota_groups_;
  Watch<ResourceQuota> resource_quotas_;
  Watch<SlotJob> slot_jobs_;
  Watch<Pod> pods_;
};

}  // namespace slotwarden::controller
