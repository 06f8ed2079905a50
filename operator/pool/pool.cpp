#include "operator/pool/pool.h"

#include "common/api/fields.h"
#include "common/base/text.h"
#include "common/runtime/log.h"
#include "operator/pool/policy_status.h"

namespace slotwarden::pool {
namespace {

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

// Whether tasks could go there, now or once a passing trouble is over.
bool is_worker(const negotiator::Offer& offer) {
  using enum negotiator::NodeState;
  return (offer.state == kOpen || offer.state == kPressure || offer.state == kBackedOff) &&
         std::ranges::none_of(offer.taints, [](const Taint& taint) {
           return taint.key.starts_with("node-role.kubernetes.io/");
         });
}

bool is_usable(const Node& node) {
  return node.ready && !node.cordoned;
}

}  // namespace

Pool::Pool(runtime::Loop& loop, Outbox& outbox, negotiator::Negotiator& negotiator, PoolOptions options,
           Listener listener)
    : loop_(loop),
      outbox_(outbox),
      negotiator_(negotiator),
      options_(options),
      listener_(std::move(listener)),
      policy_statuses_(loop, std::chrono::seconds(1), [this] { write_policy_statuses(); }) {}

Pool::Entry& Pool::edit(const std::string& name) {
  dirty_.insert(name);
  listener_.changed();
  return entries_[name];
}

const Pool::Entry* Pool::find(const std::string& name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

void Pool::count(const Entry& entry, int sign) {
  if (!entry.node) return;
  (entry.node->ready ? ready_ : unready_) += sign;
}

void Pool::set_node(Node node) {
  const std::string name = node.meta.name;
  Entry& entry = edit(name);
  if (!entry.node || entry.node->labels != node.labels || entry.node->allocatable != node.allocatable) {
    policy_statuses_.request();
  }
  if (node.ready) {
    entry.lost = false;
    entry.lost_timer.cancel();
  } else if (!entry.node || entry.node->ready) {
    await_loss(name);
  }
  count(entry, -1);
  entry.node = std::move(node);
  count(entry, 1);
}

void Pool::await_loss(const std::string& name) {
  entries_.at(name).lost_timer = loop_.after(options_.node_lost_after, [this, name] {
    // When most nodes fall silent together the fault is more likely the network's, and their tasks are fine.
    if (unready_ > ready_) return await_loss(name);
    runtime::log_warning("node lost", {{"node", name}});
    entries_.at(name).lost = true;
    listener_.lost(name);
  });
}

void Pool::remove_node(const std::string& name) {
  Entry& entry = edit(name);
  count(entry, -1);
  entry.node.reset();
  entry.lost_timer.cancel();
  policy_statuses_.request();
  listener_.lost(name);
}

void Pool::set_report(NodeReport report, bool witnessed) {
  const std::string& name = report.meta.name;
  Entry& entry = edit(name);
  const ReportStatus& status = report.status;
  if (status.time && (!entry.report || entry.report->time != status.time)) {
    // A report found at start-up has only its own time to go by. If that clock is slow, the node waits for
    // one heartbeat.
    const Duration age = witnessed ? Duration{} : std::max(Duration{}, wall_clock() - *status.time);
    entry.stale = age >= options_.report_max_age;
    entry.stale_timer = loop_.after(options_.report_max_age - age, [this, name] { edit(name).stale = true; });
  }
  if (!entry.report && !entry.backoff && status.backoff) close_until(name, *status.backoff);
  entry.report = std::move(report.status);
  std::erase_if(entry.occupants,
                [&](const Occupant& each) { return each.ended && !is_listed(entry.report, each); });
}

void Pool::remove_report(const std::string& name) {
  Entry& entry = edit(name);
  entry.report.reset();
  entry.stale_timer.cancel();
  std::erase_if(entry.occupants, [](const Occupant& each) { return each.ended; });
}

void Pool::set_policy(SlotPolicy policy) {
  const auto known =
      std::ranges::find(policies_, policy.meta.name, [](const auto& each) { return each.meta.name; });
  const bool changed = known == policies_.end() || known->spec != policy.spec;
  (known == policies_.end() ? policies_.emplace_back() : *known) = std::move(policy);
  policy_statuses_.request();
  if (changed) policies_changed();
}

void Pool::remove_policy(const std::string& name) {
  std::erase_if(policies_, [&](const SlotPolicy& each) { return each.meta.name == name; });
  policy_statuses_.request();
  policies_changed();
}

void Pool::policies_changed() {
  for (const auto& [name, entry] : entries_) dirty_.insert(name);
  listener_.changed();
}

void Pool::write_policy_statuses() {
  std::vector<const Node*> nodes;
  for (const auto& [name, entry] : entries_) {
    if (entry.node) nodes.push_back(&*entry.node);
  }
  const std::vector<PolicyStatus> statuses = policy_statuses(policies_, nodes, wall_clock());
  for (size_t i = 0; i < policies_.size(); ++i) {
    if (statuses[i] == policies_[i].status) continue;
    const std::string& name = policies_[i].meta.name;
    outbox_.put("status of policy " + name, replace_status(kube::kSlotPolicies, name, statuses[i]));
  }
}

void Pool::occupy(const std::string& node, Occupant occupant) {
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
  } else if (place->ended || place->requests != occupant.requests || place->is_task != occupant.is_task) {
    *place = std::move(occupant);
  } else {
    return;  // Most updates of a pod change nothing that matters here.
  }
  edit(node);
}

void Pool::vacate(const std::string& ns, const std::string& pod) {
  const auto known = node_of_pod_.extract(ns + "/" + pod);
  if (!known) return;
  Entry& entry = edit(known.mapped());
  const auto place = find_occupant(entry.occupants, ns, pod);
  // While the report still lists the slot, the offer needs to know that its memory has come free.
  place->ended = true;
  if (!is_listed(entry.report, *place)) entry.occupants.erase(place);
}

void Pool::back_off(const std::string& node, Duration duration, const std::string& message) {
  const Backoff backoff{wall_clock() + duration, shortened(message, 1000)};
  runtime::log_warning("node backed off", {{"node", node}, {"for", to_string(duration)}, {"why", message}});
  close_until(node, backoff);
  write_backoff(node, backoff);
}

void Pool::close_until(const std::string& name, const Backoff& backoff) {
  Entry& entry = edit(name);
  entry.backoff = backoff.message;
  entry.open = false;
  entry.backoff_timer = loop_.after(backoff.until - wall_clock(), [this, name] {
    edit(name).backoff.reset();
    write_backoff(name, std::nullopt);
  });
}

void Pool::write_backoff(const std::string& name, const std::optional<Backoff>& backoff) {
  nlohmann::json patch;
  put(patch["status"], "backoff", backoff ? nlohmann::json(*backoff) : nlohmann::json());
  outbox_.put("back-off of " + name,
              kube::merge_patch({kube::kNodeReports, "", name, "status"}, serialize(patch)));
}

void Pool::suspend(const std::string& node, bool suspended) {
  const Entry* entry = find(node);
  if (entry == nullptr || entry->suspended == suspended) return;
  edit(node).suspended = suspended;
  if (suspended) edit(node).open = false;
}

bool Pool::publish() {
  const std::set<std::string> dirty = std::exchange(dirty_, {});
  for (const std::string& name : dirty) {
    Entry& entry = entries_[name];
    entry.open = false;
    workers_.erase(name);
    if (!entry.node) {
      negotiator_.remove_node(name);
      if (!entry.report && entry.occupants.empty()) entries_.erase(name);
      continue;
    }
    const SlotPolicy* policy = policy_of(name);
    negotiator::NodeFacts facts{.node = &*entry.node,
                                .report = entry.report ? &*entry.report : nullptr,
                                .report_is_stale = entry.stale,
                                .policy = policy != nullptr ? &policy->spec : nullptr,
                                .backoff = entry.backoff};
    if (entry.suspended && !facts.backoff)
      facts.backoff = "its latest tasks failed, and are being compared with others";
    negotiator::Offer offer = negotiator::make_offer(facts, entry.occupants);
    entry.state = offer.state;
    if (is_worker(offer)) workers_.insert(name);
    entry.open = offer.state == negotiator::NodeState::kOpen;
    negotiator_.set_node(std::move(offer));
  }
  return !dirty.empty();
}

bool Pool::is_open(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->open && entry->node && is_usable(*entry->node);
}

bool Pool::has_alternative(const std::string& node) const {
  return workers_.size() > workers_.count(node);
}

bool Pool::is_backed_off(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->backoff;
}

bool Pool::is_lost(const std::string& node) const {
  const Entry* entry = find(node);
  return entry == nullptr || !entry->node || entry->lost;
}

const SlotPolicy* Pool::policy_of(const std::string& node) const {
  const Entry* entry = find(node);
  return entry != nullptr && entry->node ? policy_for(entry->node->labels, policies_) : nullptr;
}

std::map<negotiator::NodeState, int> Pool::count_nodes() const {
  std::map<negotiator::NodeState, int> counts;
  for (const auto& [name, entry] : entries_) {
    if (entry.node) ++counts[entry.state];
  }
  return counts;
}

}  // namespace slotwarden::pool
