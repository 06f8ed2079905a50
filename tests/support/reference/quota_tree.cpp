#include "tests/support/reference/quota_tree.h"

#include <algorithm>
#include <set>

namespace slotwarden::reference {

using negotiator::NodeState;
using negotiator::Offer;

static double amount(const Resources& resources, const std::string& name) {
  if (name == "cpus") return static_cast<double>(resources.cpus.value);
  if (name == "memory") return static_cast<double>(resources.memory.value);
  return resources.extended.contains(name) ? static_cast<double>(resources.extended.at(name)) : 0;
}

static Resources part_of_pool(const Offer& offer) {
  Resources part = offer.capacity;
  if (!std::set{NodeState::kOpen, NodeState::kPressure, NodeState::kBackedOff}.contains(offer.state)) {
    return part -= offer.unrequested;
  }
  if (offer.slots.empty()) return part;
  Resources slots;
  for (const auto& slot : offer.slots) slots += {slot.cpus, slot.memory};
  return {std::min(part.cpus, slots.cpus), std::min(part.memory, slots.memory), part.extended};
}

static double tidy(double quota) {
  return std::abs(quota - std::round(quota)) < 1e-4 ? std::round(quota) : quota;
}

QuotaTree::QuotaTree(const World& world) {
  specs_[names::kDefaultGroup].accept_surplus = true;
  std::set<std::string> resources{"cpus", "memory"};
  for (const QuotaGroup& group : world.groups) {
    specs_[group.meta.name] = group.spec;
    for (const auto& [name, portion] : group.spec.quota) resources.insert(name);
  }
  Resources pool;
  for (const Offer& offer : world.offers) {
    allocatable_ += offer.allocatable;
    pool += part_of_pool(offer);
  }
  for (const std::string& resource : resources) divide({}, resource, amount(pool, resource));
  for (const auto& task : world.running) book(task.submitter, task.granted);
  for (const auto& [submitter, cores] : world.past_cores) {
    for (const Path& path : paths_of(submitter)) accounts_[path].past += std::llround(cores * 1e9);
  }
}

std::optional<Portion> QuotaTree::asked(const std::string& group, const std::string& resource) const {
  const auto& quota = specs_.at(group).quota;
  if (quota.contains(resource)) return quota.at(resource);
  return quota.empty() && resource == "cpus" && group != names::kDefaultGroup ? std::optional(Portion{})
                                                                              : std::nullopt;
}

void QuotaTree::divide(const Path& parent, const std::string& resource, double whole) {
  std::vector<std::string> children;
  double absolute = 0;
  double percent = 0;
  for (const auto& [name, spec] : specs_) {
    if (spec.parent != (parent.empty() ? "" : parent.back())) continue;
    children.push_back(name);
    const Portion portion = asked(name, resource).value_or(Portion{});
    (portion.is_percent ? percent : absolute) += static_cast<double>(portion.value);
  }
  const double left = std::max(0.0, whole - absolute);
  const double rest = tidy(left * std::max(0.0, 1e5 - percent) / 1e5);
  for (const std::string& name : children) {
    const auto portion = asked(name, resource);
    const double value = portion ? static_cast<double>(portion->value) : 0;
    Quota quota{rest};
    if (portion && portion->is_percent) quota.due = tidy(left * value / std::max(percent, 1e5));
    if (portion && !portion->is_percent)
      quota.due = tidy(absolute > whole ? value * whole / absolute : value);
    if (!specs_[name].accept_surplus &&
        (portion || (name == names::kDefaultGroup && specs_[name].quota.empty()))) {
      quota.most = resource == "cpus" ? std::ceil(quota.due / 1000) * 1000 : std::ceil(quota.due);
      if (portion && !portion->is_percent) quota.most = std::min(quota.most, value);
    }
    Path path = parent;
    path.push_back(name);
    accounts_[path].quotas[resource] = quota;
    group_paths_[name] = path;
    divide(path, resource, quota.due);
  }
  if (children.empty() || parent.empty()) return;
  Path own = parent;
  own.emplace_back();
  accounts_[own].quotas[resource] = {rest};
}

std::vector<QuotaTree::Path> QuotaTree::paths_of(const Submitter& who) {
  if (!group_paths_.contains(who.group)) return {};
  Path whole = group_paths_[who.group];
  whole.insert(whole.end(), {"", who.ns, who.user});
  std::vector<Path> paths;
  for (auto end = whole.begin(); end != whole.end();) paths.emplace_back(whole.begin(), ++end);
  const auto& weights = specs_[who.group].weights;
  if (weights.contains(who.ns)) accounts_[paths[paths.size() - 2]].weight = weights.at(who.ns);
  if (weights.contains(who.ns + "/" + who.user))
    accounts_[whole].weight = weights.at(who.ns + "/" + who.user);
  return paths;
}

std::vector<QuotaTree::Path> QuotaTree::side_of(const Submitter& who, const Submitter& other) {
  std::vector<Path> side = paths_of(who);
  const std::vector<Path> others = paths_of(other);
  std::erase_if(side, [&](const Path& path) {
    return accounts_[path].quotas.empty() || std::ranges::count(others, path) > 0;
  });
  return side;
}

void QuotaTree::book(const Submitter& who, const Resources& granted) {
  double share = 0;
  std::vector<std::string> resources{"cpus", "memory"};
  for (const auto& [name, count] : granted.extended) resources.push_back(name);
  for (const std::string& name : resources) {
    if (amount(allocatable_, name) > 0)
      share = std::max(share, amount(granted, name) / amount(allocatable_, name));
  }
  const int64_t charge = std::llround(std::min(share, 1.0) * amount(allocatable_, "cpus"));
  for (const Path& path : paths_of(who)) {
    accounts_[path].use += granted;
    accounts_[path].charge += std::max(charge, granted.cpus.value);
  }
}

bool QuotaTree::may_submit(const Submitter& who) {
  if (!group_paths_.contains(who.group)) return false;
  const auto& listed = specs_[who.group].namespaces;
  return !listed || std::ranges::count(*listed, who.ns) > 0;
}

QuotaTree::Turn QuotaTree::turn_of(const Submitter& who) {
  Turn turn;
  for (const Path& path : paths_of(who)) {
    const Account& account = accounts_[path];
    double filled = 0;
    for (const auto& [resource, quota] : account.quotas) {
      const double used = amount(account.use, resource);
      if (quota.due > 0) filled = std::max(filled, used / quota.due);
      if (quota.due == 0 && (used > 0 || resource == "cpus")) filled = INFINITY;
    }
    const double use = static_cast<double>(account.charge) * 1e6 + 2 * static_cast<double>(account.past);
    turn.emplace_back(filled, use / account.weight, path.back());
  }
  return turn;
}

bool QuotaTree::quota_allows(const Submitter& who, const Resources& size, bool borrowing) {
  for (const Path& path : paths_of(who)) {
    for (const auto& [resource, quota] : accounts_[path].quotas) {
      const double used = amount(accounts_[path].use, resource);
      const double after = used + amount(size, resource);
      if (after == used || after <= quota.due || (borrowing && std::isinf(quota.most))) continue;
      if (!borrowing || used >= quota.due || after > quota.most) return false;
    }
  }
  return true;
}

std::vector<std::string> QuotaTree::exceeded_quotas() const {
  std::vector<std::string> exceeded;
  for (const auto& [path, account] : accounts_) {
    for (const auto& [resource, quota] : account.quotas) {
      if (amount(account.use, resource) > quota.most) exceeded.push_back(path.back() + " " + resource);
    }
  }
  return exceeded;
}

bool QuotaTree::borrows_from(const RunningTask& held, const Submitter& preemptor) {
  const std::vector<Path> side = side_of(held.submitter, preemptor);
  return !side.empty() && std::ranges::all_of(side, [&](const Path& path) {
    return std::ranges::any_of(accounts_[path].quotas, [&](const auto& each) {
      return amount(held.granted, each.first) > 0 &&
             amount(accounts_[path].use, each.first) > each.second.due;
    });
  });
}

bool QuotaTree::is_owed(const Submitter& preemptor, const Resources& size, const Submitter& holder) {
  const std::vector<Path> side = side_of(preemptor, holder);
  return !side.empty() && std::ranges::all_of(accounts_[side.front()].quotas, [&](const auto& each) {
    const double wanted = amount(size, each.first);
    return wanted == 0 || amount(accounts_[side.front()].use, each.first) + wanted <= each.second.due;
  });
}

}  // namespace slotwarden::reference
