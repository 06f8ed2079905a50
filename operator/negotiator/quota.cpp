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
std::optional<Portion> portion_of(const Group& group, const Resource& resource) {
  if (group.spec.quota.empty() && resource.is_cpus() && !takes_the_rest(group)) return Portion{};
  const auto found = group.spec.quota.find(resource.name());
  return found == group.spec.quota.end() ? std::nullopt : std::optional(found->second);
}

void give_share(Account& account, const Resource& resource, double quota, bool named,
                int64_t asked = INT64_MAX) {
  // A third of 30 cores is 10, and not a rounding error less or more.
  if (std::abs(quota - std::round(quota)) < 1e-4) quota = std::round(quota);
  const int64_t units = std::llround(std::ceil(quota / static_cast<double>(resource.unit())));
  account.shares.push_back({resource, quota, std::min(units * resource.unit(), asked), named});
}

void divide_among_children(Account& parent, const Resource& resource, double whole) {
  std::vector<Group*> groups;
  double absolute = 0;
  double percent = 0;
  for (Account* child : parent.children) {
    if (child->group == parent.group) continue;
    groups.push_back(child->group);
    if (const auto portion = portion_of(*child->group, resource)) {
      (portion->is_percent ? percent : absolute) += static_cast<double>(portion->value);
    }
  }
  if (groups.empty()) return;

  const double left = std::max(whole - absolute, 0.0);
  const double rest = left * std::max(kHundredPercent - percent, 0.0) / kHundredPercent;
  if (parent.group != nullptr) give_share(parent.group->own, resource, rest, false);
  for (Group* group : groups) {
    const auto portion = portion_of(*group, resource);
    const double asked = portion ? static_cast<double>(portion->value) : 0;
    if (!portion) {
      give_share(group->all, resource, rest, takes_the_rest(*group));
    } else if (portion->is_percent) {
      give_share(group->all, resource, left * asked / std::max(percent, kHundredPercent), true);
    } else {
      give_share(group->all, resource, absolute > whole ? asked * whole / absolute : asked, true,
                 portion->value);
    }
    divide_among_children(group->all, resource, group->all.shares.back().quota);
  }
}

}  // namespace

void divide_pool(Accounts& accounts, const Resources& pool) {
  std::set<std::string> others{"memory"};
  for (auto& [name, group] : accounts.groups()) {
    group.all.shares.clear();
    group.own.shares.clear();
    group.all.refused.clear();
    for (const auto& [resource, portion] : group.spec.quota) others.insert(resource);
  }
  others.erase("cpus");
  divide_among_children(accounts.root(), Resource("cpus"), static_cast<double>(pool.cpus.value));
  for (const std::string& name : others) {
    const Resource resource(name);
    divide_among_children(accounts.root(), resource, static_cast<double>(resource.in(pool)));
  }
}

bool within_quota(const Account& account, const Resources& size) {
  return std::ranges::all_of(account.shares, [&](const Share& share) {
    const Resource& resource = share.resource;
    const int64_t wanted = resource.in(size);
    return wanted == 0 || static_cast<double>(resource.in(account.use) + resource.in(account.kept.size) +
                                              wanted) <= share.quota;
  });
}

bool is_entitled(const Account& user, const Resources& size) {
  for (const Account* above = &user.group->own; above != nullptr; above = above->parent) {
    if (!within_quota(*above, size)) return false;
  }
  return true;
}

const Share* exceeded_share(const Account& account, const Resources& used, const Resources& size) {
  for (const Share& share : account.shares) {
    const int64_t wanted = share.resource.in(size);
    if (share.named && wanted > 0 && !share.admits(share.resource.in(used), wanted)) return &share;
  }
  return nullptr;
}

Account* refusing_cap(Account& user, const Resources& size, Duration runtime, Time now) {
  for (Account* above = &user.group->all; above != nullptr; above = above->parent) {
    if (!above->capped) continue;
    const bool bound = above->kept.binds(runtime, now);
    if (exceeded_share(*above, bound ? above->use + above->kept.size : above->use, size) != nullptr)
      return above;
  }
  return nullptr;
}

bool within_ceilings(const Account& user, const Resources& size) {
  for (const Account* above = &user.group->all; above != nullptr; above = above->parent) {
    const auto overflows = [&](const Share& share) {
      const Resource& resource = share.resource;
      const int64_t wanted = resource.in(size);
      return share.named && wanted > 0 &&
             resource.in(above->use) + resource.in(above->kept.size) + wanted > share.ceiling;
    };
    if (above->capped && std::ranges::any_of(above->shares, overflows)) return false;
  }
  return true;
}

bool caps_could_admit(const Account& user, const Resources& size, bool with_claims) {
  for (const Account* above = &user.group->all; above != nullptr; above = above->parent) {
    if (above->capped &&
        exceeded_share(*above, with_claims ? above->kept.size : Resources{}, size) != nullptr) {
      return false;
    }
  }
  return true;
}

}  // namespace slotwarden::negotiator
