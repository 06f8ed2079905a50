#include "operator/negotiator/standings.h"

#include <cmath>
#include <set>
#include <unordered_map>

namespace slotwarden::negotiator {
namespace {

// The bound on a QuotaGroup's status.submitters. Beyond it the lightest users are left out.
constexpr size_t kMostSubmitters = 1000;
// A million tasks of the largest size would overflow.
constexpr double kMostDemand = 0x1p60;

void add_demand(Resources& demand, const Resources& request, int64_t tasks) {
  const auto grow = [&](int64_t& sum, int64_t each) {
    const double total = static_cast<double>(sum) + static_cast<double>(each) * static_cast<double>(tasks);
    sum = total < kMostDemand ? sum + each * tasks : static_cast<int64_t>(kMostDemand);
  };
  grow(demand.cpus.value, request.cpus.value);
  grow(demand.memory.value, request.memory.value);
  for (const auto& [name, amount] : request.extended) grow(demand.extended[name], amount);
}

struct Wanted {
  int64_t tasks = 0;
  Resources size;
};

// What each user's jobs would start if there were room.
std::unordered_map<const User*, Wanted> wants_of_users(const State& state) {
  std::unordered_map<const User*, Wanted> wants;
  state.jobs.for_each([&](const Job& job) {
    int32_t allowance = job.may_start.value_or(INT32_MAX);
    for (const Entry& entry : job.entries) {
      const int32_t tasks = std::min(entry.count, allowance);
      if (tasks <= 0) continue;
      allowance -= tasks;
      Wanted& wanted = wants[job.user];
      wanted.tasks += tasks;
      add_demand(wanted.size, entry.shape->request, tasks);
    }
  });
  return wants;
}

bool is_active(const User& user) {
  return user.parent->allowed && (!user.tasks.empty() || !user.line.heads().empty());
}

// Each active user's due part of the group, by the weights alone.
std::vector<SubmitterStatus> list_submitters(const Group& group,
                                             std::unordered_map<const User*, Wanted>& wants) {
  std::vector<SubmitterStatus> submitters;
  double group_weight = 0;
  for (const auto& [ns, space] : group.namespaces) {
    double weight = 0;
    for (const auto& [name, user] : space.users) weight += is_active(user) ? user.weight : 0;
    group_weight += weight > 0 ? space.account.weight : 0;
    for (const auto& [name, user] : space.users) {
      submitters.push_back({.ns = ns,
                            .user = name,
                            .weight = space.account.weight * user.weight,
                            .running = static_cast<int32_t>(user.tasks.size()),
                            .idle = wants[&user].tasks,
                            .use = user.use,
                            .past_use = user.past_cores,
                            .share = is_active(user) ? space.account.weight * user.weight / weight : 0});
    }
  }
  for (SubmitterStatus& submitter : submitters) submitter.share /= group_weight > 0 ? group_weight : 1;
  if (submitters.size() > kMostSubmitters) {
    std::ranges::stable_sort(submitters, std::greater(), [](const SubmitterStatus& each) {
      return each.past_use + static_cast<double>(each.use.cpus.value) / 1000;
    });
    submitters.resize(kMostSubmitters);
  }
  return submitters;
}

Resources quota_in_effect(const Account& account) {
  Resources quota;
  for (const Share& share : account.shares) {
    // A device cannot be had in part, so the figure is how many it may have.
    share.resource.set(quota, share.resource.is_cpus() ? std::llround(share.quota) : share.ceiling);
  }
  return quota;
}

}  // namespace

Standing standing(const Job& job) {
  Standing standing;
  const User& user = *job.user;
  std::set<const Job*> ahead;
  for (const Line::Head& head : user.line.heads()) {
    for (const Place& place : head.place.entry->queue->places) {
      const Job& other = *place.entry->job;
      if (std::tie(job.priority, other.created, other.key) >= std::tie(other.priority, job.created, job.key))
        break;
      ahead.insert(&other);
      standing.tasks_ahead += place.entry->count;
    }
  }
  standing.jobs_ahead = std::ssize(ahead);

  const auto turn_of = [](const User& each) { return std::pair(each.parent->rank(0), each.rank(0)); };
  for (const auto& [ns, space] : user.group->namespaces) {
    for (const auto& [name, other] : space.users) {
      if (&other != &user && (other.line.heads().empty() || !space.account.allowed)) continue;
      ++standing.submitters;
      standing.submitters_ahead += turn_of(other) < turn_of(user) ? 1 : 0;
    }
  }
  return standing;
}

std::map<std::string, GroupStatus> group_statuses(State& state) {
  auto wants = wants_of_users(state);
  std::map<std::string, GroupStatus> statuses;
  for (const auto& [name, group] : state.accounts.groups()) {
    if (!group.declared && !group.in_tree()) continue;
    statuses[name] = {.quota = quota_in_effect(group.all),
                      .use = group.all.use,
                      .submitters = list_submitters(group, wants),
                      .as_of = state.now,
                      .problem = group.problem};
  }
  state.accounts.for_each_user([&](const User& user) {
    if (!user.parent->allowed) return;
    for (const Account* above = &user.group->all; above != nullptr && above->group != nullptr;
         above = above->parent) {
      const auto status = statuses.find(above->group->name);
      if (status != statuses.end()) add_demand(status->second.demand, wants[&user].size, 1);
    }
  });
  return statuses;
}

}  // namespace slotwarden::negotiator
