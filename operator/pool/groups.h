#pragma once

#include <map>

#include "common/metrics/metrics.h"
#include "operator/negotiator/negotiator.h"
#include "operator/pool/debounce.h"
#include "operator/pool/outbox.h"

namespace slotwarden::pool {

// Hands the QuotaGroups to the negotiator and stores what it says about them, past use included, in their
// status. It creates the group "default" if there is none, so that its past use has a place too.
class Groups {
 public:
  // All three must outlive it.
  Groups(runtime::Loop& loop, Outbox& outbox, negotiator::Negotiator& negotiator);

  void set(QuotaGroup group);
  void remove(const std::string& name);

  // Before a cycle: tells the negotiator of any change to the groups.
  void publish();
  // After a cycle: use or demand may have changed.
  void refresh_statuses() { statuses_.request(); }

  void describe(metrics::Registry& scrape) const;

 private:
  void write_statuses();

  Outbox& outbox_;
  negotiator::Negotiator& negotiator_;
  std::map<std::string, QuotaGroup> groups_;
  bool changed_ = true;
  Debounce statuses_;
};

}  // namespace slotwarden::pool
