#include "operator/negotiator/quota.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace slotwarden::negotiator {
namespace {

constexpr double kHundredPercent = 100'000;

// It has what nobody was given.
bool takes_the_rest(const Group& group) {
  return group.name == names::kDefaultGroup && group.spec.quota.empty();
}

// What the spec asks for. A group that names no resource at all has no CPU, and so runs on surplus only.
std::optional<Portion> portion_of(const Group& group, const ResourceKind& resource) {
  if (group.spec.quota.empty() && resource.is_cpus() && !takes_the_rest(group)) return Portion{};
  const auto found = group.spec.quota.find(resource.name());
  return found == group.spec.quota.end() ? std::nullopt : std::optional(found->second);
}

void give_quota(Account& account, const ResourceKind& resource, double amount, bool named,
                int64_t asked = INT64_MAX) {
  // A third of 30 cores is 10, and not a rounding error less or more.
  if (std::abs(amount - std::round(amount)) < 1e-4) amount = std::round(amount);
  const int64_t units = std::llround(std::ceil(amount / static_cast<double>(resource.unit())));
  account.quotas.push_back({resource, amount, std::min(units * resource.unit(), asked), named});
}

void divide_among_children(Account& parent, const ResourceKind& resource, double whole) {
  std::vector<Group*> groups;
  double absolute = 0;
  double percent = 0;
  for (const auto& [name, child] : parent.children) {
    if (child->group == parent.group) continue;
    groups.push_back(child->group);
    if (const auto portion = portion_of(*child->group, resource)) {
      (portion->is_percent ? percent : absolute) += static_cast<double>(portion->value);
    }
  }
  if (groups.empty()) return;

  const double left = std::max(whole - absolute, 0.0);
  const double rest = left * std::max(kHundredPercent - percent, 0.0) / kHundredPercent;
  if (parent.group != nullptr) give_quota(parent.group->own, resource, rest, false);
  for (Group* group : groups) {
    const auto portion = portion_of(*group, resource);
    const double asked = portion ? static_cast<double>(portion->value) : 0;
    if (!portion) {
      give_quota(group->all, resource, rest, takes_the_rest(*group));
    } else if (portion->is_percent) {
      give_quota(group->all, resource, left * asked / std::max(percent, kHundredPercent), true);
    } else {
      give_quota(group->all, resource, absolute > whole ? asked * whole / absolute : asked, true,
                 portion->value);
    }
    divide_among_children(group->all, resource, group->all.quotas.back().amount);
  }
}

}  // namespace

void divide_pool(Accountant& accountant, const Resources& pool) {
  std::set<std::string> others{"memory"};
  for (auto& [name, group] : accountant.groups()) {
    group.all.quotas.clear();
    group.own.quotas.clear();
    group.all.refused.clear();
    for (const auto& [resource, portion] : group.spec.quota) others.insert(resource);
  }
  others.erase("cpus");
  const auto divide = [&](const ResourceKind& resource) {
    divide_among_children(accountant.root(), resource, static_cast<double>(resource.in(pool)));
  };
  divide(ResourceKind("cpus"));
  for (const std::string& name : others) divide(ResourceKind(name));
}

bool within_quota(const Account& account, const Resources& size) {
  return std::ranges::all_of(account.quotas, [&](const EffectiveQuota& quota) {
    const int64_t wanted = quota.resource.in(size);
    const int64_t used = quota.resource.in(account.use) + quota.resource.in(account.reserved.size);
    return wanted == 0 || static_cast<double>(used + wanted) <= quota.amount;
  });
}

bool is_entitled(const Group& group, const Resources& size) {
  const Account* above = &group.own;
  while (above != nullptr && within_quota(*above, size)) above = above->parent;
  return above == nullptr;
}

const EffectiveQuota* exceeded_quota(const Account& cap, const Resources& used, const Resources& size) {
  for (const EffectiveQuota& quota : cap.quotas) {
    const int64_t before = quota.resource.in(used);
    const int64_t after = before + quota.resource.in(size);
    if (!quota.named || after == before || static_cast<double>(after) <= quota.amount) continue;
    if (static_cast<double>(before) >= quota.amount || after > quota.ceiling) return &quota;
  }
  return nullptr;
}

Account* refusing_cap(const Group& group, const Resources& size, Duration runtime, Time now) {
  for (Account* cap : group.caps) {
    const Resources used = cap->reserved.excludes(runtime, now) ? cap->committed() : cap->use;
    if (exceeded_quota(*cap, used, size) != nullptr) return cap;
  }
  return nullptr;
}

bool within_ceilings(const Group& group, const Resources& size) {
  for (const Account* cap : group.caps) {
    const Resources after = cap->committed() + size;
    for (const EffectiveQuota& quota : cap->quotas) {
      if (quota.named && quota.resource.in(size) > 0 && quota.resource.in(after) > quota.ceiling)
        return false;
    }
  }
  return true;
}

bool caps_could_admit(const Group& group, const Resources& size, bool beside_reserved) {
  return std::ranges::all_of(group.caps, [&](const Account* cap) {
    return exceeded_quota(*cap, beside_reserved ? cap->reserved.size : Resources{}, size) == nullptr;
  });
}

const EffectiveQuota* overdrawn_quota(const Account& account, const Resources& held,
                                      const Resources& wanted) {
  for (const EffectiveQuota& quota : account.quotas) {
    const ResourceKind& resource = quota.resource;
    const auto staying = static_cast<double>(resource.in(account.use) - resource.in(account.stopping));
    if (resource.in(held) > 0 && resource.in(wanted) > 0 && staying > quota.amount) return &quota;
  }
  return nullptr;
}

bool has_better_right(const Group& group, const Resources& size, const Group& holder,
                      const std::function<bool(const Account&)>& borrows) {
  const Account* theirs = &holder.home();
  if (theirs->contains(group.own)) return false;
  for (; !theirs->contains(group.own); theirs = theirs->parent) {
    if (!borrows(*theirs)) return false;
  }
  const Account* ours = &group.own;
  while (ours->parent != theirs) ours = ours->parent;
  return within_quota(*ours, size);
}

}  // namespace slotwarden::negotiator
