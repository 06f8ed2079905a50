#include "operator/cluster/nodes.h"

#include <algorithm>

#include "operator/negotiator/resource.h"

namespace slotwarden::cluster {
namespace {

using negotiator::NodeState;
using negotiator::Occupant;

bool is_listed(const std::optional<ReportStatus>& report, const Occupant& occupant) {
  return report && std::ranges::any_of(report->slots, [&](const LiveSlot& slot) {
           return slot.pod == occupant.name && slot.ns == occupant.ns;
         });
}

auto find_occupant(std::vector<Occupant>& occupants, const std::string& ns, const std::string& name) {
  return std::ranges::find_if(occupants,
                              [&](const Occupant& each) { return each.name == name && each.ns == ns; });
}

}  // namespace

bool is_worker(const negotiator::Offer& offer) {
  using enum NodeState;
  return (offer.state == kOpen || offer.state == kPressure || offer.state == kBackedOff) &&
         std::ranges::none_of(offer.taints, [](const Taint& taint) {
           return taint.key.starts_with("node-role.kubernetes.io/");
         });
}

Nodes::Entry& Nodes::edit(const std::string& name) {
  changed_.insert(name);
  return entries_[name];
}

const Nodes::Entry* Nodes::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

void Nodes::count(const Entry& entry, int sign) {
  if (entry.node) (entry.node->ready ? ready_ : unready_) += sign;
}

bool Nodes::set_node(Node node, Time now) {
  const std::string name = node.meta.name;
  Entry& entry = edit(name);
  const bool differs =
      !entry.node || entry.node->labels != node.labels || entry.node->allocatable != node.allocatable;
  if (node.ready) {
    entry.lost = false;
    lost_at_.cancel(name);
  } else if (!entry.node || entry.node->ready) {
    lost_at_.set(name, now + options_.node_lost_after);
  }
  count(entry, -1);
  entry.node = std::move(node);
  count(entry, 1);
  return differs;
}

void Nodes::remove_node(const std::string& name) {
  Entry& entry = edit(name);
  count(entry, -1);
  entry.node.reset();
  lost_at_.cancel(name);
}

void Nodes::set_report(NodeReport report, bool witnessed, Time now) {
  Entry& entry = edit(report.meta.name);
  const std::optional<Time>& time = report.status.time;
  if (time && (!entry.report || entry.report->time != time)) {
    // A report found at start-up has only its own time to go by. If that clock is slow, the node waits for
    // one heartbeat.
    entry.stale = false;
    stale_at_.set(report.meta.name, (witnessed ? now : std::min(now, *time)) + options_.report_max_age);
  }
  entry.report = std::move(report.status);
  std::erase_if(entry.occupants,
                [&](const Occupant& each) { return each.ended && !is_listed(entry.report, each); });
}

void Nodes::remove_report(const std::string& name) {
  Entry& entry = edit(name);
  entry.report.reset();
  stale_at_.cancel(name);
  std::erase_if(entry.occupants, [](const Occupant& each) { return each.ended; });
}

void Nodes::set_policy(SlotPolicy policy) {
  const auto known =
      std::ranges::find(policies_, policy.meta.name, [](const auto& each) { return each.meta.name; });
  if (known == policies_.end() || known->spec != policy.spec) mark_all_changed();
  (known == policies_.end() ? policies_.emplace_back() : *known) = std::move(policy);
}

void Nodes::remove_policy(const std::string& name) {
  std::erase_if(policies_, [&](const SlotPolicy& each) { return each.meta.name == name; });
  mark_all_changed();
}

void Nodes::mark_all_changed() {
  for (const auto& [name, entry] : entries_) changed_.insert(name);
}

void Nodes::set_devices(const std::string& name, Resources all, std::map<std::string, Resources> allocated) {
  Entry& entry = edit(name);
  entry.devices = std::move(all);
  entry.allocated_devices = std::move(allocated);
}

// A task's requests count its devices from its placement on, so its claims must not count them again.
void Nodes::add_devices(const Entry& entry, negotiator::Offer& offer) {
  Resources left = entry.devices;
  for (const auto& [pod, allocated] : entry.allocated_devices) {
    const auto owner = std::ranges::find_if(entry.occupants, [&key = pod](const Occupant& each) {
      return !each.ended && each.ns + "/" + each.name == key;
    });
    left -= owner == entry.occupants.end() ? allocated : negotiator::shortfall(allocated, owner->requests);
  }
  offer.allocatable += entry.devices;
  offer.capacity += negotiator::shortfall(left, {});
  offer.unrequested += left;
}

void Nodes::occupy(const std::string& node, Occupant occupant) {
  if (occupant.ended || node.empty()) return vacate(occupant.ns, occupant.name);
  const std::string key = occupant.ns + "/" + occupant.name;
  if (const auto known = node_of_pod_.find(key); known != node_of_pod_.end() && known->second != node) {
    vacate(occupant.ns, occupant.name);
  }
  node_of_pod_[key] = node;
  std::vector<Occupant>& occupants = entries_[node].occupants;
  const auto place = find_occupant(occupants, occupant.ns, occupant.name);
  if (place == occupants.end()) {
    occupants.push_back(std::move(occupant));
  } else if (place->ended || place->requests != occupant.requests || place->is_task != occupant.is_task ||
             place->is_nominee != occupant.is_nominee) {
    *place = std::move(occupant);
  } else {
    return;  // Most updates of a pod change nothing that matters here.
  }
  changed_.insert(node);
}

void Nodes::vacate(const std::string& ns, const std::string& pod) {
  const auto known = node_of_pod_.extract(ns + "/" + pod);
  if (!known) return;
  Entry& entry = edit(known.mapped());
  const auto place = find_occupant(entry.occupants, ns, pod);
  // While the report still lists the slot, the offer needs to know that its memory has come free.
  place->ended = true;
  if (!is_listed(entry.report, *place)) entry.occupants.erase(place);
}

std::vector<std::string> Nodes::advance(Time now) {
  for (const std::string& name : stale_at_.take_due(now)) edit(name).stale = true;
  std::vector<std::string> lost;
  for (std::string& name : lost_at_.take_due(now)) {
    // When most nodes fall silent together the fault is more likely the network's, and their tasks are fine.
    if (unready_ > ready_) {
      lost_at_.set(name, now + options_.node_lost_after);
    } else {
      entries_.at(name).lost = true;
      lost.push_back(std::move(name));
    }
  }
  return lost;
}

std::optional<Time> Nodes::next_deadline() const {
  return changed_.empty() ? earliest({stale_at_.next(), lost_at_.next()}) : kAtOnce;
}

std::optional<negotiator::Offer> Nodes::renew_offer(const std::string& name,
                                                    std::optional<std::string> backoff) {
  Entry& entry = entries_[name];
  if (!entry.node) {
    if (!entry.report && entry.occupants.empty() && entry.devices == Resources{}) entries_.erase(name);
    return std::nullopt;
  }
  const SlotPolicy* policy = policy_of(name);
  negotiator::Offer offer = negotiator::make_offer({.node = &*entry.node,
                                                    .report = entry.report ? &*entry.report : nullptr,
                                                    .report_is_stale = entry.stale,
                                                    .policy = policy != nullptr ? &policy->spec : nullptr,
                                                    .backoff = std::move(backoff)},
                                                   entry.occupants);
  add_devices(entry, offer);
  entry.state = offer.state;
  return offer;
}

bool Nodes::is_open(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->node && entry->state == NodeState::kOpen;
}

bool Nodes::is_lost(const std::string& node) const {
  const Entry* entry = find(node);
  return entry == nullptr || !entry->node || entry->lost;
}

bool Nodes::has_report(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->report;
}

bool Nodes::uses_nri(const std::string& node) const {
  return has_report(node) && find(node)->report->through_nri;
}

bool Nodes::any_uses_nri() const {
  return options_.new_nodes_use_nri ||
         std::ranges::any_of(all(), [&](const Node* node) { return uses_nri(node->meta.name); });
}

const SlotPolicy* Nodes::policy_of(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->node ? policy_for(entry->node->labels, policies_) : nullptr;
}

std::vector<const Node*> Nodes::all() const {
  std::vector<const Node*> nodes;
  for (const auto& [name, entry] : entries_) {
    if (entry.node) nodes.push_back(&*entry.node);
  }
  return nodes;
}

std::map<NodeState, int> Nodes::count_by_state() const {
  std::map<NodeState, int> counts;
  for (const auto& [name, entry] : entries_) {
    if (entry.node) ++counts[entry.state];
  }
  return counts;
}

}  // namespace slotwarden::cluster
