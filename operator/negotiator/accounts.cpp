#include "operator/negotiator/accounts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace slotwarden::negotiator {
namespace {

// Bounds every walk up or down the tree.
constexpr int kDeepestGroup = 32;
// Past use below this many cores is not worth remembering.
constexpr double kNegligibleCores = 0.001;
// Above this a stored past use is nonsense, and sums of it could overflow.
constexpr double kMostPastCores = 1e6;
// How much past use counts beside present use. With 1, shares in a pool of ten slots settle 2.5 points from
// their weights, since present use moves in whole tasks. Much more, and a newcomer would get everything.
constexpr double kPastUseFactor = 2;

double weight_in(const GroupSpec& spec, const std::string& submitter) {
  const auto found = spec.weights.find(submitter);
  return found == spec.weights.end() ? 1 : found->second;
}

// Links a group's namespaces and users, and gives them what its spec says.
void link_members(Group& group) {
  const auto& listed = group.spec.namespaces;
  group.own.children.clear();
  for (auto& [ns, space] : group.namespaces) {
    Account& account = space.account;
    group.own.children.push_back(&account);
    account.parent = &group.own;
    account.group = &group;
    account.weight = weight_in(group.spec, ns);
    account.allowed = !listed || std::ranges::find(*listed, ns) != listed->end();
    account.children.clear();
    for (auto& [name, user] : space.users) {
      account.children.push_back(&user);
      user.parent = &account;
      user.is_user = true;
      user.group = &group;
      user.weight = group.spec.weights.empty() ? 1 : weight_in(group.spec, fmt::format("{}/{}", ns, name));
    }
  }
}

void add_totals(Account& sum, const Account& part) {
  sum.use += part.use;
  sum.leaving += part.leaving;
  sum.charge += part.charge;
  sum.past += part.past;
}

void clear_totals(Account& account) {
  account.use = account.leaving = {};
  account.charge = account.past = 0;
}

}  // namespace

bool Account::contains(const Account& other) const {
  const Account* above = &other;
  while (above != nullptr && above != this) above = above->parent;
  return above != nullptr;
}

Rank Account::rank(size_t by_name) const {
  double quota_used = 0;
  for (const Share& share : shares) {
    const auto used = static_cast<double>(share.resource.in(use) + share.resource.in(kept.size));
    if (share.quota > 0) {
      quota_used = std::max(quota_used, used / share.quota);
    } else if (used > 0 || share.resource.is_cpus()) {
      quota_used = std::numeric_limits<double>::infinity();
    }
  }
  const double present = static_cast<double>(charge) * (kPastUnitsPerCore / 1000);
  return {quota_used, (present + kPastUseFactor * static_cast<double>(past)) / weight, by_name};
}

Accounts::Accounts(Duration half_life) : half_life_(half_life) {
  set_groups({});
}

Group& Accounts::group(const std::string& name) {
  const auto [entry, is_new] = groups_.try_emplace(name, &memory_);
  Group& group = entry->second;
  if (is_new) {
    group.name = name;
    group.all.group = group.own.group = &group;
    group.own.parent = &group.all;
  }
  return group;
}

std::pair<User&, bool> Accounts::find_or_add(Group& group, const std::string& ns, const std::string& user) {
  Namespace& space = group.namespaces.try_emplace(ns, &memory_).first->second;
  const auto [entry, is_new] = space.users.try_emplace(user, &memory_);
  return {entry->second, is_new};
}

User& Accounts::user(const Submitter& submitter) {
  Group& group = this->group(submitter.group);
  const auto [user, is_new] = find_or_add(group, submitter.ns, submitter.user);
  if (is_new) link_members(group);
  return user;
}

void Accounts::set_groups(const std::vector<QuotaGroup>& groups) {
  for (const QuotaGroup& object : groups) {
    if (!group(object.meta.name).declared) restore(object);
  }
  for (auto& [name, group] : groups_) {
    group.declared = false;
    group.spec = {};
  }
  group(names::kDefaultGroup).spec.accept_surplus = true;
  for (const QuotaGroup& object : groups) {
    Group& declared = group(object.meta.name);
    declared.declared = true;
    declared.spec = object.spec;
  }
  build_tree();
}

void Accounts::restore(const QuotaGroup& object) {
  for (const SubmitterStatus& stored : object.status.submitters) {
    User& user = find_or_add(group(object.meta.name), stored.ns, stored.user).first;
    if (user.past_cores > 0) continue;
    user.past_cores = std::clamp(stored.past_use, 0.0, kMostPastCores);
    user.past_as_of = object.status.as_of;
    user.last_active = object.status.as_of.value_or(Time{});
    user.billed.reset();
  }
}

std::string Accounts::ancestry_problem(const Group& group) const {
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

void Accounts::build_tree() {
  root_.children.clear();
  clear_totals(root_);
  for (auto& [name, group] : groups_) {
    group.all.parent = nullptr;
    group.all.children = {&group.own};
    group.all.shares.clear();
    group.own.shares.clear();
    group.all.capped = false;
    clear_totals(group.all);
    link_members(group);
  }
  for (auto& [name, group] : groups_) {
    group.problem = ancestry_problem(group);
    if (!group.problem.empty() || !(group.declared || name == names::kDefaultGroup)) continue;
    group.all.parent = group.spec.parent.empty() ? &root_ : &groups_.at(group.spec.parent).all;
    group.all.parent->children.push_back(&group.all);
    group.all.capped = !group.spec.accept_surplus;
  }
  for (auto& [name, group] : groups_) {
    for (Account* above = &group.all; above != nullptr; above = above->parent) add_totals(*above, group.own);
  }
}

// Past use is a moving average of the cores charged: it tends to a steady use, and halves in each half-life
// without one. Returns whether the user is worth keeping.
bool Accounts::advance(User& user, Time now) const {
  if (user.past_as_of && now > *user.past_as_of) {
    const double kept = std::exp2(-std::chrono::duration<double>(now - *user.past_as_of) / half_life_);
    const double cores = static_cast<double>(user.billed.value_or(user.running_charge)) / 1000;
    user.past_cores = user.past_cores * kept + cores * (1 - kept);
  }
  user.past_as_of = now;
  if (user.jobs > 0 || !user.tasks.empty() || user.billed.value_or(0) > 0) user.last_active = now;
  const bool stays = user.past_cores >= kNegligibleCores || now - user.last_active < half_life_;

  const int64_t change = (stays ? std::llround(user.past_cores * kPastUnitsPerCore) : 0) - user.past;
  for (Account* above = &user; above != nullptr; above = above->parent) above->past += change;
  return stays;
}

void Accounts::advance(Time now) {
  for (auto& [name, group] : groups_) {
    size_t forgotten = 0;
    for (auto& [ns, space] : group.namespaces) {
      for (auto user = space.users.begin(); user != space.users.end();) {
        const bool stays = advance(user->second, now);
        user = stays ? std::next(user) : space.users.erase(user);
        forgotten += stays ? 0 : 1;
      }
    }
    if (forgotten == 0) continue;
    std::erase_if(group.namespaces, [](const auto& entry) { return entry.second.users.empty(); });
    link_members(group);
  }
  std::erase_if(groups_, [](const auto& entry) {
    return !entry.second.declared && !entry.second.in_tree() && entry.second.namespaces.empty();
  });
}

void Accounts::start_billing() {
  for_each_user([](User& user) { user.billed = user.running_charge; });
}

}  // namespace slotwarden::negotiator
