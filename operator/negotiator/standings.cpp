#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "operator/negotiator/analysis.h"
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

// A task that no node can run is in nobody's way.
bool waits_for_a_turn(State& state, const SubmitterAccount& submitter) {
  return is_waiting(submitter) && std::ranges::any_of(submitter.queue.heads(), [&](const QueuedBatch& head) {
           const WaitReason reason = reason_from_nodes(state.pool, *head.autocluster, state.now);
           return reason != WaitReason::kTooLarge && reason != WaitReason::kNoMatchingNode;
         });
}

// Within each group, in the order of a FairShareRound: by namespace and then by user, with ties by name.
std::unordered_map<const SubmitterAccount*, int32_t> places_in_line(State& state) {
  using Rank = std::pair<double, double>;
  using Turn = std::tuple<Rank, std::string, Rank, std::string>;
  std::map<const Group*, std::map<Turn, const SubmitterAccount*>> lines;
  for (const auto& [who, submitter] : state.accountant.submitters()) {
    if (!waits_for_a_turn(state, submitter)) continue;
    lines[submitter.group][{submitter.parent->rank(), who.ns, submitter.rank(), who.user}] = &submitter;
  }
  std::unordered_map<const SubmitterAccount*, int32_t> places;
  for (const auto& [group, line] : lines) {
    int32_t place = 0;
    for (const auto& [turn, submitter] : line) places[submitter] = ++place;
  }
  return places;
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
  auto places = places_in_line(*state_);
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
         .share = is_active(submitter) ? weight / weight_beneath[space] / weight_beneath[space->parent] : 0,
         .place = places[&submitter]});
    if (!submitter.is_allowed()) continue;
    for (const Account* above = &submitter.group->all; above != nullptr; above = above->parent) {
      if (above->group != nullptr) add_demand(statuses[above->group->name].demand, demand, 1);
    }
  }
  for (auto& [name, status] : statuses) keep_heaviest(status.submitters);
  return statuses;
}

}  // namespace slotwarden::negotiator
