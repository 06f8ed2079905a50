#pragma once

#include <functional>
#include <memory>

#include "common/kube/watch.h"
#include "operator/controller/event.h"

namespace slotwarden::controller {

// Only that it has changed matters.
struct ResourceQuota {
  ObjectMeta meta;
};

void from_json(const nlohmann::json& json, ResourceQuota& quota);

// Follows the cluster from construction on, and delivers it as events, first in the order that `Listed`
// gives.
class Watches {
 public:
  // The client must outlive it.
  Watches(kube::Client& client, std::function<void(Event)> deliver);

 private:
  template <class T>
  using Watch = std::unique_ptr<kube::Watch<T>>;

  template <class T>
  kube::WatchHandlers<T> handlers();
  void start_next();
  void watch_pool();
  void watch_jobs();
  void watch_pods();

  kube::Client& client_;
  std::function<void(Event)> deliver_;
  Watch<Node> nodes_;
  Watch<NodeReport> reports_;
  Watch<SlotPolicy> policies_;
  Watch<QuotaGroup> groups_;
  Watch<SlotJob> jobs_;
  Watch<ResourceQuota> resource_quotas_;
  Watch<Pod> pods_;
};

}  // namespace slotwarden::controller
