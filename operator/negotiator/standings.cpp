#include <algorithm>
#include <unordered_map>

#include "operator/negotiator/negotiator.h"
#include "operator/negotiator/state.h"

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

// What each submitter's jobs would start if there were room.
std::unordered_map<const SubmitterAccount*, Wanted> wanted_by_submitters(const State& state) {
  std::unordered_map<const SubmitterAccount*, Wanted> wanted;
  for (const auto& [key, job] : state.jobs) {
    int32_t allowance = job.may_start;
    for (const auto& [autocluster, count] : job.batches) {
      const int32_t tasks = std::min(count, allowance);
      if (tasks <= 0) continue;
      allowance -= tasks;
      Wanted& sum = wanted[job.submitter];
      sum.tasks += tasks;
      add_demand(sum.size, autocluster->request, tasks);
    }
  }
  return wanted;
}

bool is_waiting(const SubmitterAccount& submitter) {
  return submitter.is_allowed() && !submitter.queue.heads().empty();
}

bool is_active(const SubmitterAccount& submitter) {
  return is_waiting(submitter) || (submitter.is_allowed() && !submitter.tasks.empty());
}

void keep_heaviest(std::vector<SubmitterStatus>& submitters) {
  if (submitters.size() <= kMostSubmitters) return;
  std::ranges::stable_sort(submitters, std::greater(), [](const SubmitterStatus& each) {
    return each.past_use + static_cast<double>(each.use.cpus.value) / 1000;
  });
  submitters.resize(kMostSubmitters);
}

}  // namespace

std::optional<Standing> Negotiator::standing(const std::string& job) {
  const auto found = state_->jobs.find(job);
  if (found == state_->jobs.end()) return std::nullopt;
  state_->settle();
  const SubmitterAccount& submitter = *found->second.submitter;
  Standing standing;
  for (const auto& [key, other] : state_->jobs) {
    if (other.submitter != &submitter || other.may_start <= 0 || !other.goes_before(found->second)) continue;
    int64_t tasks = 0;
    for (const QueuedJob::Tasks& batch : other.batches) tasks += batch.count;
    standing.jobs_ahead += tasks > 0 ? 1 : 0;
    standing.tasks_ahead += tasks;
  }
  const auto turn_of = [](const Account& each) { return std::pair(each.parent->rank(), each.rank()); };
  for (const auto& [who, other] : state_->accountant.submitters()) {
    if (&other != &submitter && (other.group != submitter.group || !is_waiting(other))) continue;
    ++standing.submitters;
    standing.submitters_ahead += turn_of(other) < turn_of(submitter) ? 1 : 0;
  }
  return standing;
}

std::map<std::string, GroupStatus> Negotiator::group_statuses(Time now) {
  state_->advance_to(now);
  Accountant& accountant = state_->accountant;
  std::map<std::string, GroupStatus> statuses;
  for (const auto& [name, group] : accountant.groups()) {
    if (!group.declared && !group.in_tree()) continue;
    GroupStatus& status =
        statuses[name] = {.use = group.all.use, .as_of = state_->now, .problem = group.problem};
    for (const EffectiveQuota& quota : group.all.quotas) quota.resource.set(status.quota, quota.shown());
  }

  // A submitter's share is its due part of the group, by the weights of those that are active.
  std::map<const Account*, double> weight_beneath;
  for (const auto& [who, submitter] : accountant.submitters()) {
    if (!is_active(submitter)) continue;
    const Account* space = submitter.parent;
    if (!weight_beneath.contains(space)) weight_beneath[space->parent] += space->weight;
    weight_beneath[space] += submitter.weight;
  }
  auto wanted = wanted_by_submitters(*state_);
  for (const auto& [who, submitter] : accountant.submitters()) {
    if (!statuses.contains(who.group)) continue;
    const Account* space = submitter.parent;
    const double weight = space->weight * submitter.weight;
    const auto& [idle, demand] = wanted[&submitter];
    statuses[who.group].submitters.push_back(
        {.ns = who.ns,
         .user = who.user,
         .weight = weight,
         .running = static_cast<int32_t>(submitter.tasks.size()),
         .idle = idle,
         .use = submitter.use,
         .past_use = submitter.past_cores,
         .share = is_active(submitter) ? weight / weight_beneath[space] / weight_beneath[space->parent] : 0});
    if (!submitter.is_allowed()) continue;
    for (const Account* above = &submitter.group->all; above != nullptr; above = above->parent) {
      if (above->group != nullptr) add_demand(statuses[above->group->name].demand, demand, 1);
    }
  }
  for (auto& [name, status] : statuses) keep_heaviest(status.submitters);
  return statuses;
}

}  // namespace slotwarden::negotiator
