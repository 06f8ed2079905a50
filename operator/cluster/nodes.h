#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/api/deadlines.h"
#include "operator/negotiator/offer.h"

namespace slotwarden::cluster {

struct NodeOptions {
  Duration report_max_age = std::chrono::minutes(2);
  Duration node_lost_after = std::chrono::minutes(5);
  bool new_nodes_use_nri = false;
};

// The nodes as the watches show them: their reports, their policies and what takes room on them. It notes
// whose offers may have changed.
class Nodes {
 public:
  explicit Nodes(NodeOptions options) : options_(options) {}

  // Returns whether it may now have another policy, or fit its policy differently.
  bool set_node(Node node, Time now);
  void remove_node(const std::string& name);
  // `witnessed`: it was written while we watched, so it is fresh whatever the node's clock says.
  void set_report(NodeReport report, bool witnessed, Time now);
  void remove_report(const std::string& name);
  void set_policy(SlotPolicy policy);
  void remove_policy(const std::string& name);

  // What resource claims can be given there, and what they have been, by the key of the pod that owns them.
  void set_devices(const std::string& name, Resources all, std::map<std::string, Resources> allocated);

  // A pod, or a task whose pod is yet to be made, which the pod then replaces.
  void occupy(const std::string& node, negotiator::Occupant occupant);
  void vacate(const std::string& ns, const std::string& pod);

  // Lets reports go stale. Returns the nodes that have now been not Ready for too long.
  std::vector<std::string> advance(Time now);
  std::optional<Time> next_deadline() const;

  // The nodes whose offers may have changed since the last call. Follow it with `renew_offer` for each.
  std::set<std::string> take_changed() { return std::exchange(changed_, {}); }
  void mark_changed(const std::string& name) { changed_.insert(name); }
  // Nothing if the node is gone. `backoff` is why it is closed to everyone, if it is.
  std::optional<negotiator::Offer> renew_offer(const std::string& name, std::optional<std::string> backoff);

  // As of its latest offer.
  bool is_open(const std::string& node) const;
  // Deleted, or not Ready for too long: its tasks must run elsewhere.
  bool is_lost(const std::string& node) const;
  bool has_report(const std::string& node) const;
  bool uses_nri(const std::string& node) const;
  // Counts the nodes that an autoscaler may add.
  bool any_uses_nri() const;
  const SlotPolicy* policy_of(const std::string& node) const;
  const std::vector<SlotPolicy>& policies() const { return policies_; }
  std::vector<const Node*> all() const;
  std::map<negotiator::NodeState, int> count_by_state() const;

 private:
  struct Entry {
    std::optional<Node> node;
    std::optional<ReportStatus> report;
    bool stale = false;
    bool lost = false;
    negotiator::NodeState state = negotiator::NodeState::kNoReport;
    std::vector<negotiator::Occupant> occupants;
    Resources devices;
    std::map<std::string, Resources> allocated_devices;
  };

  Entry& edit(const std::string& name);
  const Entry* find(const std::string& name) const;
  void count(const Entry& entry, int sign);
  void mark_all_changed();
  static void add_devices(const Entry& entry, negotiator::Offer& offer);

  NodeOptions options_;
  std::map<std::string, Entry> entries_;
  std::unordered_map<std::string, std::string> node_of_pod_;
  std::set<std::string> changed_;
  std::vector<SlotPolicy> policies_;
  int ready_ = 0;
  int unready_ = 0;
  Deadlines<std::string> stale_at_;
  Deadlines<std::string> lost_at_;
};

// Whether tasks could go there, now or once a passing trouble is over.
bool is_worker(const negotiator::Offer& offer);

}  // namespace slotwarden::cluster
