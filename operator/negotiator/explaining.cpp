#include <fmt/core.h>

#include "common/base/text.h"
#include "operator/negotiator/analysis.h"
#include "operator/negotiator/negotiator.h"
#include "operator/negotiator/quota.h"
#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {
namespace {

bool is_too_large(State& state, const Group& group, Autocluster& task) {
  return reason_from_nodes(state.pool, task, state.now) == WaitReason::kTooLarge ||
         (group.in_tree() && !caps_could_admit(group, task.request, false));
}

// One that has grown too large ever to start speaks for its job only when no other waits.
Autocluster* next_task(State& state, const QueuedJob& job) {
  Autocluster* next = nullptr;
  for (const auto& [task, count] : job.batches) {
    if (count == 0) continue;
    if (next != nullptr && !is_too_large(state, *job.submitter->group, *next)) break;
    next = task.get();
  }
  return next;
}

// Reasons that last come first, so that tasks starting and ending elsewhere seldom change the answer.
std::optional<WaitReason> reason_of(State& state, const QueuedJob& job) {
  Autocluster* task = next_task(state, job);
  if (task == nullptr) return std::nullopt;
  if (job.may_start <= 0) return WaitReason::kMaxRunning;
  const Group& group = *job.submitter->group;
  if (!group.in_tree()) return group.declared ? WaitReason::kInvalidGroup : WaitReason::kUnknownGroup;
  if (!job.submitter->is_allowed()) return WaitReason::kNamespaceNotAllowed;
  const WaitReason from_nodes = reason_from_nodes(state.pool, *task, state.now);
  if (from_nodes != WaitReason::kInsufficientResources && from_nodes != WaitReason::kQueued)
    return from_nodes;
  if (!job.reserved.empty()) return WaitReason::kReserved;
  if (refusing_cap(group, task->request, task->runtime, state.now) != nullptr) return WaitReason::kGroupQuota;
  if (from_nodes != WaitReason::kQueued || group.caps.empty()) return from_nodes;
  // What is left is a fixed slot that is larger than the rest of the quota.
  return state.allowed_match(group, *task) ? WaitReason::kQueued : WaitReason::kGroupQuota;
}

void word_quota(const State& state, const Group& group, const Signature& task, Waiting& waiting) {
  Resources size = task.request;
  std::string what = "each task needs";
  if (refusing_cap(group, size, task.runtime, state.now) == nullptr) {
    const Match match = state.pool.best_match(task, state.now).value();
    size = match.node->nominal(task.request, match.slot);
    what = "the smallest free slot that holds a task has";
  }
  const Account& cap = *refusing_cap(group, size, task.runtime, state.now);
  const Resources reserved = cap.reserved.excludes(task.runtime, state.now) ? cap.reserved.size : Resources{};
  const EffectiveQuota* outright = exceeded_quota(cap, {}, size);
  const EffectiveQuota& quota =
      outright != nullptr ? *outright : *exceeded_quota(cap, cap.use + reserved, size);
  const ResourceKind& resource = quota.resource;
  const std::string& name = cap.group->name;
  const std::string whole = resource.describe(quota.shown());
  const std::string needs = fmt::format("{} {}", what, resource.describe(resource.in(size)));
  const std::string raise = fmt::format("have an admin raise the quota of {} or set its acceptSurplus", name);

  if (outright != nullptr) {
    waiting.message = fmt::format("{}, and the whole quota of group {} is {}", needs, name, whole);
    waiting.remedy = quota.amount > 0 ? "ask for less, or " + raise : raise;
    return;
  }
  waiting.message = fmt::format("{}; group {} uses {} of its quota of {}", needs, name,
                                resource.describe(resource.in(cap.use)), whole);
  if (resource.in(reserved) > 0) {
    waiting.message += fmt::format(", with {} reserved", resource.describe(resource.in(reserved)));
  }
  waiting.remedy = "wait for the group's tasks to end, or " + raise;
}

void word_reservation(const ActiveReservation& reservation, Waiting& waiting) {
  const std::string size = describe(reservation.size);
  if (reservation.node == nullptr) {
    waiting.message = fmt::format("quota for {} is reserved for it as the group's tasks end", size);
  } else {
    waiting.message = fmt::format(
        "{} on node {} is reserved for it {}", size, reservation.node->offer.name,
        reservation.preempting ? "while tasks on borrowed quota are stopped" : "as tasks there end");
  }
  if (reservation.ready) {
    waiting.message += fmt::format(", by {} at the latest", slotwarden::to_string(*reservation.ready));
  }
  waiting.remedy = "wait";
}

Waiting word(State& state, QueuedJob& job, WaitReason reason) {
  const Group& group = *job.submitter->group;
  switch (reason) {
    case WaitReason::kUnknownGroup:
      return {.message = fmt::format("there is no QuotaGroup named {}", group.name),
              .remedy = "set spec.group to one of: kubectl get quotagroups"};
    case WaitReason::kInvalidGroup:
      return {.message = fmt::format("group {} is out of use: {}", group.name, group.problem),
              .remedy = "have an admin correct the group's spec.parent"};
    case WaitReason::kNamespaceNotAllowed:
      return {.message = fmt::format("group {} does not list the namespace {}", group.name,
                                     job.key.substr(0, job.key.find('/'))),
              .remedy = "use another group, or have an admin add the namespace to its spec.namespaces"};
    case WaitReason::kMaxRunning:
      if (!job.max_running) return {.message = "it has as many pods as the operator allows one job"};
      return {
          .message = fmt::format("spec.maxRunning allows {} at a time", counted(*job.max_running, "task")),
          .remedy = "raise spec.maxRunning"};
    default:
      break;
  }
  Autocluster& task = *next_task(state, job);
  Waiting waiting = details_from_nodes(state.pool, task, state.now);
  if (reason == WaitReason::kGroupQuota) {
    word_quota(state, group, task, waiting);
  } else if (reason == WaitReason::kReserved) {
    word_reservation(*std::ranges::find(state.reservations, &job, &ActiveReservation::job), waiting);
  } else if (reason == WaitReason::kQueued) {
    waiting.message = fmt::format("there is room for {}, and tasks start in turn", describe(task.request));
  }
  return waiting;
}

}  // namespace

std::optional<Waiting> Negotiator::explain(const std::string& job) {
  const auto found = state_->jobs.find(job);
  if (found == state_->jobs.end()) return std::nullopt;
  state_->settle();
  const auto reason = found->second.explained = reason_of(*state_, found->second);
  if (!reason) return std::nullopt;
  Waiting waiting = word(*state_, found->second, *reason);
  waiting.reason = to_string(*reason);
  return waiting;
}

std::vector<std::string> Negotiator::jobs_to_explain(size_t most) {
  State& state = *state_;
  state.settle();
  if (state.all_explained == state.pool.version()) return {};
  // It goes round from where it last stopped, so that jobs whose reasons keep changing cannot hide the rest.
  std::vector<std::string> keys;
  auto next = state.jobs.lower_bound(state.explain_from);
  for (size_t left = state.jobs.size(); left > 0; --left, ++next) {
    if (next == state.jobs.end()) next = state.jobs.begin();
    const auto& [key, job] = *next;
    if (keys.size() == most) {
      state.explain_from = key;
      return keys;
    }
    if (reason_of(state, job) != job.explained) keys.push_back(key);
  }
  if (keys.empty()) state.all_explained = state.pool.version();
  return keys;
}

}  // namespace slotwarden::negotiator
