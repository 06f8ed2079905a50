#include "operator/negotiator/accountant.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace slotwarden::negotiator {
namespace {

// Bounds every walk up or down the tree.
constexpr int kDeepestGroup = 32;
constexpr double kPastUnitsPerCore = 1e9;
// Past use below this many cores is not worth remembering.
constexpr double kNegligibleCores = 0.001;
// Above this a stored past use is nonsense, and sums of it could overflow.
constexpr double kMostPastCores = 1e6;
// How much past use counts beside present use. With 1, shares in a pool of ten slots settle 2.5 points from
// their weights, since present use moves in whole tasks. Much more, and a newcomer would get everything.
constexpr double kPastUseFactor = 2;

void attach(Account& child, const std::string& name, Account& parent) {
  child.parent = &parent;
  parent.children[name] = &child;
}

// Gives a submitter and its namespace what their group's spec says of them.
void apply_spec(const Submitter& who, Account& submitter) {
  const GroupSpec& spec = submitter.group->spec;
  const auto weight_of = [&](const std::string& name) {
    return spec.weights.contains(name) ? spec.weights.at(name) : 1;
  };
  submitter.weight = weight_of(who.ns + "/" + who.user);
  submitter.parent->weight = weight_of(who.ns);
  submitter.parent->allowed = !spec.namespaces || std::ranges::count(*spec.namespaces, who.ns) > 0;
}

// Adds the group's own jobs to every account above them (`sign` is 1), or takes them off (-1).
void count_own_jobs(Group& group, int sign) {
  const Account& own = group.own;
  for (Account* above = &group.all; above != nullptr; above = above->parent) {
    add(above->use, own.use, sign);
    add(above->stopping, own.stopping, sign);
    add(above->reserved.size, own.reserved.size, sign);
    above->reserved.count += own.reserved.count * sign;
    above->charge += own.charge * sign;
    above->past += own.past * sign;
  }
}

}  // namespace

int64_t EffectiveQuota::shown() const {
  return resource.is_cpus() ? std::llround(amount) : ceiling;
}

bool Account::contains(const Account& other) const {
  const Account* above = &other;
  while (above != nullptr && above != this) above = above->parent;
  return above != nullptr;
}

bool Account::is_cap() const {
  return group != nullptr && this == &group->all && group->in_tree() && !group->spec.accept_surplus;
}

std::pair<double, double> Account::rank() const {
  double quota_used = 0;
  for (const EffectiveQuota& quota : quotas) {
    const auto used = static_cast<double>(quota.resource.in(use) + quota.resource.in(reserved.size));
    if (quota.amount > 0) {
      quota_used = std::max(quota_used, used / quota.amount);
    } else if (used > 0 || quota.resource.is_cpus()) {
      quota_used = INFINITY;
    }
  }
  const double present = static_cast<double>(charge) * (kPastUnitsPerCore / 1000);
  return {quota_used, (present + kPastUseFactor * static_cast<double>(past)) / weight};
}

Group& Accountant::group(const std::string& name) {
  Group& group = groups_[name];
  group.name = name;
  group.all.group = group.own.group = &group;
  attach(group.own, "", group.all);
  return group;
}

SubmitterAccount& Accountant::submitter(const Submitter& who) {
  SubmitterAccount& submitter = submitters_[who];
  if (submitter.is_submitter) return submitter;
  submitter.is_submitter = true;
  Group& group = this->group(who.group);
  Account& space = group.namespaces[who.ns];
  submitter.group = space.group = &group;
  attach(space, who.ns, group.own);
  attach(submitter, who.user, space);
  apply_spec(who, submitter);
  return submitter;
}

void Accountant::set_groups(const std::vector<QuotaGroup>& objects) {
  for (const QuotaGroup& object : objects) {
    if (!group(object.meta.name).declared) restore_past_use(object);
  }
  for (auto& [name, group] : groups_) {
    group.declared = false;
    group.spec = {};
  }
  group(names::kDefaultGroup).spec.accept_surplus = true;
  for (const QuotaGroup& object : objects) {
    Group& declared = group(object.meta.name);
    declared.declared = true;
    declared.spec = object.spec;
  }
  for (auto& [who, submitter] : submitters_) apply_spec(who, submitter);
  for (auto& [name, group] : groups_) count_own_jobs(group, -1);
  build_tree();
  for (auto& [name, group] : groups_) count_own_jobs(group, 1);
}

void Accountant::restore_past_use(const QuotaGroup& object) {
  for (const SubmitterStatus& stored : object.status.submitters) {
    SubmitterAccount& restored = submitter({object.meta.name, stored.ns, stored.user});
    if (restored.past_cores > 0) continue;
    restored.past_cores = std::clamp(stored.past_use, 0.0, kMostPastCores);
    restored.past_as_of = object.status.as_of;
    restored.last_active = object.status.as_of.value_or(Time{});
    restored.billed.reset();
  }
}

std::string Accountant::ancestry_problem(const Group& group) const {
  std::vector<const Group*> path{&group};
  std::string route = group.name;
  while (!path.back()->spec.parent.empty()) {
    const std::string& name = path.back()->spec.parent;
    const auto parent = groups_.find(name);
    if (parent == groups_.end() || !(parent->second.declared || name == names::kDefaultGroup)) {
      return fmt::format("the parent of {} is {}, and there is no such QuotaGroup", path.back()->name, name);
    }
    route += " -> " + name;
    if (std::ranges::find(path, &parent->second) != path.end()) return "its parents form a cycle: " + route;
    if (path.size() == kDeepestGroup) return fmt::format("it is more than {} groups deep", kDeepestGroup);
    path.push_back(&parent->second);
  }
  return "";
}

void Accountant::build_tree() {
  for (auto& [name, group] : groups_) {
    if (group.in_tree()) std::exchange(group.all.parent, nullptr)->children.erase(name);
    group.problem = ancestry_problem(group);
    if (!group.problem.empty() || !(group.declared || name == names::kDefaultGroup)) continue;
    attach(group.all, name, group.spec.parent.empty() ? root_ : groups_.at(group.spec.parent).all);
  }
  for (auto& [name, group] : groups_) {
    group.caps.clear();
    for (Account* above = &group.all; above != nullptr; above = above->parent) {
      if (above->is_cap()) group.caps.push_back(above);
    }
  }
}

// Past use is a moving average of the cores charged: it tends to a steady use, and halves in each half-life
// without one. Returns whether the submitter is worth keeping.
bool Accountant::advance(SubmitterAccount& submitter, Time now) const {
  if (submitter.past_as_of && now > *submitter.past_as_of) {
    const double left = std::exp2(-std::chrono::duration<double>(now - *submitter.past_as_of) / half_life_);
    const double cores = static_cast<double>(submitter.billed.value_or(submitter.running_charge)) / 1000;
    submitter.past_cores = submitter.past_cores * left + cores * (1 - left);
  }
  submitter.past_as_of = now;
  if (submitter.jobs > 0 || !submitter.tasks.empty() || submitter.billed > 0) submitter.last_active = now;
  const bool stays = submitter.past_cores >= kNegligibleCores || now - submitter.last_active < half_life_;

  const int64_t rise = (stays ? std::llround(submitter.past_cores * kPastUnitsPerCore) : 0) - submitter.past;
  for (Account* above = &submitter; above != nullptr; above = above->parent) above->past += rise;
  return stays;
}

void Accountant::advance(Time now) {
  for (auto next = submitters_.begin(); next != submitters_.end();) {
    const auto each = next++;
    auto& [who, submitter] = *each;
    if (advance(submitter, now)) continue;
    submitter.parent->children.erase(who.user);
    if (submitter.parent->children.empty()) {
      submitter.group->own.children.erase(who.ns);
      submitter.group->namespaces.erase(who.ns);
    }
    submitters_.erase(each);
  }
  std::erase_if(groups_, [](const auto& named) {
    return !named.second.declared && !named.second.in_tree() && named.second.namespaces.empty();
  });
}

void Accountant::start_billing() {
  for (auto& [who, submitter] : submitters_) submitter.billed = submitter.running_charge;
}

}  // namespace slotwarden::negotiator
