#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "operator/negotiator/negotiator.h"
#include "operator/pool/debounce.h"
#include "operator/pool/outbox.h"

namespace slotwarden::pool {

struct PoolOptions {
  Duration report_max_age = std::chrono::minutes(2);
  Duration node_lost_after = std::chrono::minutes(5);
};

// The operator's picture of the nodes: their reports, their policies and what takes room on them. It keeps
// the negotiator's offers up to date, and the status of each SlotPolicy. For the loop's thread.
class Pool {
 public:
  struct Listener {
    std::function<void()> changed;                      // `publish` has work to do.
    std::function<void(const std::string& node)> lost;  // `is_lost` has become true.
  };

  // All three must outlive it.
  Pool(runtime::Loop& loop, Outbox& outbox, negotiator::Negotiator& negotiator, PoolOptions options,
       Listener listener);

  void set_node(Node node);
  void remove_node(const std::string& name);
  // `witnessed`: it was written while we watched, so it is fresh whatever the node's clock says.
  void set_report(NodeReport report, bool witnessed);
  void remove_report(const std::string& name);
  void set_policy(SlotPolicy policy);
  void remove_policy(const std::string& name);

  // A pod, or a task whose pod is yet to be made, which the pod then replaces.
  void occupy(const std::string& node, negotiator::Occupant occupant);
  void vacate(const std::string& ns, const std::string& pod);

  // Sends the node no tasks for a while, and says so in its report.
  void back_off(const std::string& node, Duration duration, const std::string& message);
  // Sends the node no tasks until this is called again with false. For seconds, so nothing is written.
  void suspend(const std::string& node, bool suspended);

  // Gives the negotiator the offers that may have changed, and returns whether there were any.
  bool publish();

  // As of the latest `publish`, unless it has been backed off or suspended since.
  bool is_open(const std::string& node) const;
  // Whether a node other than this one takes tasks.
  bool has_alternative(const std::string& node) const;
  // How many such nodes there are.
  int64_t workers() const { return std::ssize(workers_); }
  bool is_backed_off(const std::string& node) const;
  // Deleted, or not Ready for too long: its tasks must run elsewhere.
  bool is_lost(const std::string& node) const;
  const SlotPolicy* policy_of(const std::string& node) const;
  const std::vector<SlotPolicy>& policies() const { return policies_; }
  std::map<negotiator::NodeState, int> count_nodes() const;

 private:
  struct Entry {
    std::optional<Node> node;
    std::optional<ReportStatus> report;
    bool stale = false;
    bool lost = false;
    bool suspended = false;
    bool open = false;
    negotiator::NodeState state = negotiator::NodeState::kNoReport;
    std::optional<std::string> backoff;
    std::vector<negotiator::Occupant> occupants;
    runtime::Timer stale_timer;
    runtime::Timer lost_timer;
    runtime::Timer backoff_timer;
  };

  Entry& edit(const std::string& name);
  const Entry* find(const std::string& name) const;
  void count(const Entry& entry, int sign);
  void await_loss(const std::string& name);
  void close_until(const std::string& name, const Backoff& backoff);
  void write_backoff(const std::string& name, const std::optional<Backoff>& backoff);
  void policies_changed();
  void write_policy_statuses();

  runtime::Loop& loop_;
  Outbox& outbox_;
  negotiator::Negotiator& negotiator_;
  PoolOptions options_;
  Listener listener_;
  std::map<std::string, Entry> entries_;
  std::unordered_map<std::string, std::string> node_of_pod_;
  std::set<std::string> dirty_;
  std::vector<SlotPolicy> policies_;
  int ready_ = 0;
  int unready_ = 0;
  std::set<std::string> workers_;
  Debounce policy_statuses_;
};

}  // namespace slotwarden::pool
