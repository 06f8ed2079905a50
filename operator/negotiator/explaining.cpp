#include "operator/negotiator/explaining.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "common/base/text.h"
#include "operator/negotiator/placing.h"
#include "operator/negotiator/quota.h"
#include "operator/negotiator/tally.h"

namespace slotwarden::negotiator {
namespace {

// The reason that all of one submitter's tasks of one shape have in common. Reasons that last come first, so
// that tasks starting and ending elsewhere seldom change it.
WaitReason shared_reason(State& state, User& user, Shape& shape) {
  if (!user.group->in_tree())
    return user.group->declared ? WaitReason::kInvalidGroup : WaitReason::kUnknownGroup;
  if (!user.parent->allowed) return WaitReason::kNamespaceNotAllowed;
  if (const auto obstacle = obstacle_to(state.pool, shape)) return *obstacle;
  if (refusing_cap(user, shape.request, shape.runtime, state.now) != nullptr) return WaitReason::kGroupQuota;
  if (shape.blocked || !state.pool.has_room(shape, state.now)) return WaitReason::kInsufficientResources;
  // What is left is a fixed slot that is larger than the rest of the quota.
  return allowed_spot(state, user, shape) ? WaitReason::kQueued : WaitReason::kGroupQuota;
}

WaitReason refresh_reason(State& state, User& user, Shape& shape, Queue& queue) {
  const WaitReason reason = shared_reason(state, user, shape);
  if (std::exchange(queue.reason, reason) != reason) {
    for (const Place& place : queue.places) state.suspect(*place.entry->job);
  }
  return reason;
}

Entry* next_entry(Job& job) {
  const auto found = std::ranges::find_if(job.entries, [](const Entry& entry) { return entry.count > 0; });
  return found == job.entries.end() ? nullptr : &*found;
}

std::optional<WaitReason> reason_of(State& state, Job& job) {
  const Entry* entry = next_entry(job);
  if (entry == nullptr) return std::nullopt;
  if (entry->queue == nullptr) return WaitReason::kMaxRunning;
  const WaitReason shared = refresh_reason(state, *job.user, *entry->shape, *entry->queue);
  return job.claims > 0 && shared >= WaitReason::kGroupQuota ? WaitReason::kReserved : shared;
}

void word_quota(State& state, User& user, const Shape& shape, Waiting& waiting) {
  Resources size = shape.request;
  std::string what = "each task needs";
  if (refusing_cap(user, size, shape.runtime, state.now) == nullptr) {
    const auto spot = state.pool.best_spot(shape, state.now, [](const Resources&) { return true; });
    size = spot->host->nominal(shape.request, spot->slot);
    what = "the smallest free slot that holds a task has";
  }
  const Account& cap = *refusing_cap(user, size, shape.runtime, state.now);
  const Resources kept = cap.kept.binds(shape.runtime, state.now) ? cap.kept.size : Resources{};
  const Share* outright = exceeded_share(cap, {}, size);
  const Share& share = outright != nullptr ? *outright : *exceeded_share(cap, cap.use + kept, size);
  const Resource& resource = share.resource;
  const std::string& group = cap.group->name;
  const std::string quota = resource.describe(resource.is_cpus() ? std::llround(share.quota) : share.ceiling);
  const std::string needs = fmt::format("{} {}", what, resource.describe(resource.in(size)));
  const std::string raise =
      fmt::format("have an admin raise the quota of {} or set its acceptSurplus", group);

  if (outright != nullptr) {
    waiting.message = fmt::format("{}, and the whole quota of group {} is {}", needs, group, quota);
    waiting.remedy = share.quota > 0 ? "ask for less, or " + raise : raise;
    return;
  }
  const std::string reserved =
      resource.in(kept) > 0 ? fmt::format(", with {} reserved", resource.describe(resource.in(kept))) : "";
  waiting.message = fmt::format("{}; group {} uses {} of its quota of {}{}", needs, group,
                                resource.describe(resource.in(cap.use)), quota, reserved);
  waiting.remedy = "wait for the group's tasks to end, or " + raise;
}

void word_claim(const State& state, const Job& job, Waiting& waiting) {
  const Claim& claim =
      *std::ranges::find(state.claims, &job, [](const Claim& each) { return each.entry->job; });
  const std::string size = describe(claim.size);
  if (claim.host == nullptr) {
    waiting.message = fmt::format("quota for {} is reserved for it as the group's tasks end", size);
  } else {
    waiting.message =
        fmt::format("{} on node {} is reserved for it {}", size, claim.host->name,
                    claim.preempting ? "while tasks on borrowed quota are stopped" : "as tasks there end");
  }
  if (claim.ready)
    waiting.message += fmt::format(", by {} at the latest", slotwarden::to_string(*claim.ready));
  waiting.remedy = "wait";
}

Waiting word(State& state, Job& job, WaitReason reason) {
  const Group& group = *job.user->group;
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
  Shape& shape = *next_entry(job)->shape;
  Waiting waiting = tally_of(state.pool, shape, state.now);
  if (reason == WaitReason::kGroupQuota) word_quota(state, *job.user, shape, waiting);
  if (reason == WaitReason::kReserved) word_claim(state, job, waiting);
  if (reason == WaitReason::kQueued) {
    waiting.message = fmt::format("there is room for {}, and tasks start in turn", describe(shape.request));
  }
  return waiting;
}

void acquit(State& state, Job& job) {
  if (job.suspect) state.suspects.erase(*std::exchange(job.suspect, std::nullopt));
}

}  // namespace

std::optional<Waiting> explain(State& state, Job& job) {
  job.told = reason_of(state, job);
  acquit(state, job);
  if (!job.told) return std::nullopt;
  Waiting waiting = word(state, job, *job.told);
  waiting.reason = to_string(*job.told);
  return waiting;
}

std::vector<std::string> jobs_to_explain(State& state, size_t most) {
  if (const std::pair as_of(state.pool.version(), state.changes);
      std::exchange(state.reasons_as_of, as_of) != as_of) {
    state.accounts.for_each_user([&](User& user) {
      for (const Line::Head& head : user.line.heads()) {
        refresh_reason(state, user, *head.shape, *head.place.entry->queue);
      }
    });
  }
  std::vector<std::string> keys;
  for (auto next = state.suspects.begin(); next != state.suspects.end() && keys.size() < most;) {
    Job& job = **next;
    const bool changed = reason_of(state, job) != job.told;
    ++next;
    if (changed) {
      keys.push_back(job.key);
    } else {
      acquit(state, job);
    }
  }
  return keys;
}

}  // namespace slotwarden::negotiator
