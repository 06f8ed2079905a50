#include <fmt/core.h>

#include <cmath>

#include "operator/negotiator/cycle.h"
#include "operator/negotiator/fair_share.h"
#include "operator/negotiator/quota.h"
#include "operator/negotiator/victims.h"

namespace slotwarden::negotiator {
namespace {

constexpr Duration kSearchInterval = std::chrono::seconds(2);
// One search stops at either of these, and the next goes on from there.
constexpr int kMostPlansPerSearch = 128;
constexpr int64_t kMostEffortPerSearch = 200'000;
// Every cycle tries every reservation.
constexpr size_t kMostReservations = 1024;
// Long enough for victims to use their grace period. A reservation that outlasts it is made afresh, and
// counts on the same victims if they are still stopping.
constexpr Duration kPreemptingLifetime = std::chrono::minutes(2);

// Whether its quota does not cover its reservations: it is over that already, or they alone would be.
bool reserves_on_credit(const Account& account) {
  return account.reserved.count > 0 && std::ranges::any_of(account.quotas, [&](const EffectiveQuota& quota) {
           const ResourceKind& resource = quota.resource;
           return std::max(resource.in(account.use), resource.in(account.reserved.size)) > quota.ceiling;
         });
}

bool anyone_borrows(Accountant& accountant) {
  const auto borrows = [](const Account& account) {
    return overdrawn_quota(account, account.use, account.use) != nullptr || reserves_on_credit(account);
  };
  return std::ranges::any_of(accountant.groups(), [&](const auto& named) {
    return borrows(named.second.all) || borrows(named.second.own);
  });
}

// Whether some account over the group's jobs has quota left for `size`, and no cap beneath it refuses that.
bool is_owed(const Group& group, const Resources& size) {
  for (const Account* above = &group.home(); above->group != nullptr; above = above->parent) {
    if (within_quota(*above, size)) return true;
    if (above->is_cap() && exceeded_quota(*above, above->committed(), size) != nullptr) break;
  }
  return false;
}

// Whether one of the group's caps no longer has room for the reservation.
bool crowds_a_cap(const ActiveReservation& reservation, const Group& group) {
  return std::ranges::any_of(group.caps, [&](const Account* cap) {
    const Resources others = cap->committed_once_stopped() - reservation.size;
    return cap->contains(reservation.group().own) &&
           exceeded_quota(*cap, others, reservation.size) != nullptr;
  });
}

// Whether finding no victims for the one means that there are none for the other.
bool rules_out(const Signature& smaller, const Signature& larger) {
  return smaller.request.fits_in(larger.request) && smaller.allows_same_nodes(larger);
}

std::string preemption_message(const Task& victim, const Group& owed, const Resources& size) {
  const Account& home = victim.submitter->group->home();
  const EffectiveQuota* quota = overdrawn_quota(home, victim.granted, size);
  if (quota == nullptr) quota = &home.quotas.front();
  const ResourceKind& resource = quota->resource;
  return fmt::format("group {} takes back its quota; group {} was using {} with a quota of {}", owed.name,
                     home.group->name, resource.describe(resource.in(home.use)),
                     resource.describe(std::llround(quota->amount)));
}

// One search for the waiting tasks that may preempt, and for their victims.
class VictimSearch {
 public:
  VictimSearch(State& state, Cycle& cycle) : state_(state), cycle_(cycle) {}

  // Returns when to search again if nothing changes.
  std::optional<Time> run() {
    const bool resumed = !state_.without_victims.empty();
    preempt_for_reservations();
    const bool any_on_credit = std::ranges::any_of(state_.reservations, [](const ActiveReservation& each) {
      return reserves_on_credit(each.group().home());
    });
    const auto is_done = [&](const Account&) {
      return cut_short_ || (victims_ && victims_->empty() && !any_on_credit);
    };
    FairShareRound round(state_.accountant.root());
    while (round.serve_next(std::bind_front(&VictimSearch::preempt_for_next_task, this), is_done)) ++plans_;
    if (cut_short_) return state_.now;
    state_.without_victims.clear();
    if (resumed) return state_.now;  // What an earlier search ruled out may have victims by now.
    return victims_ ? victims_->next_of_age() : std::nullopt;
  }

 private:
  int64_t effort() const { return victims_ ? victims_->effort() : 0; }

  // A task that reserved a node while the borrowers were too young to stop need not wait for them to end.
  void preempt_for_reservations() {
    Reservations& all = state_.reservations;
    for (auto each = all.begin(); each != all.end() && effort() <= kMostEffortPerSearch / 2;) {
      bool replaced = false;
      if (!each->preempting) {
        state_.count_reservation(*each, -1);
        replaced = is_owed(each->group(), each->task->request) && preempt_for(*each->job, each->task);
        state_.count_reservation(*each, 1);
      }
      each = replaced ? state_.drop_reservation(each) : std::next(each);
    }
  }

  bool preempt_for_next_task(SubmitterAccount& submitter, size_t& position) {
    const std::vector<QueuedBatch>& heads = submitter.queue.heads();
    if (heads.empty()) return false;
    cut_short_ = plans_ == kMostPlansPerSearch || effort() > kMostEffortPerSearch ||
                 state_.reservations.size() >= kMostReservations;
    const Group& group = *submitter.group;
    if (cut_short_ || !is_owed(group, {.cpus = {1}})) return false;
    std::vector<Signature>& without_victims = state_.without_victims[group.name];
    for (; position < heads.size(); ++position) {
      const Signature& task = *heads[position].autocluster;
      const auto is_smaller = [&](const Signature& other) { return rules_out(other, task); };
      if (std::ranges::any_of(without_victims, is_smaller) || !is_owed(group, task.request)) continue;
      const QueuedBatch* batch = submitter.queue.first_unreserved(heads[position]);
      if (batch == nullptr) continue;
      if (preempt_for(*batch->job, batch->tasks().autocluster)) return true;
      std::erase_if(without_victims, [&](const Signature& larger) { return rules_out(task, larger); });
      without_victims.push_back(task);
    }
    return false;
  }

  // A borrower's reservation gives way as its tasks do, and costs no work.
  bool preempt_for(QueuedJob& job, const std::shared_ptr<Autocluster>& task) {
    const Group& group = *job.submitter->group;
    std::vector<Reservations::iterator> weaker;
    for (auto each = state_.reservations.begin(); each != state_.reservations.end(); ++each) {
      if (!each->preempting && has_better_right(group, task->request, each->group(), reserves_on_credit)) {
        weaker.push_back(each);
      }
    }
    if (!victims_) victims_.emplace(state_);
    for (const auto& each : weaker) state_.count_reservation(*each, -1);
    const auto plan = victims_->plan_for(group, *task);
    for (const auto& each : weaker) state_.count_reservation(*each, 1);
    if (!plan) return false;

    const Resources size = plan->node->nominal(task->request, plan->slot);
    for (const Task* victim : plan->victims) {
      cycle_.preemptions.push_back({victim->id, job.key, preemption_message(*victim, group, size)});
    }
    for (Task* victim : plan->victims) state_.set_stopping(*victim, true);
    state_.add_reservation({.job = &job,
                            .task = task,
                            .node = plan->node,
                            .slot = plan->node->slot_name(plan->slot),
                            .size = size,
                            .preempting = true,
                            .expires = state_.now + kPreemptingLifetime});
    for (const auto& each : weaker) {
      if (each->node == plan->node || crowds_a_cap(*each, group)) state_.drop_reservation(each);
    }
    return true;
  }

  State& state_;
  Cycle& cycle_;
  std::optional<Victims> victims_;  // Listed only once some task turns out to be owed room.
  int plans_ = 0;
  bool cut_short_ = false;
};

// Whether a task that preempts would not fit if this one ran on.
bool is_in_the_way(State& state, const Task& task) {
  return std::ranges::any_of(state.reservations, [&](const ActiveReservation& each) {
    const auto& caps = each.group().caps;
    const bool shares_a_cap = !caps.empty() && caps.back()->contains(*task.submitter);
    return each.preempting && (each.node == task.node || shares_a_cap) && !will_fit(state, each);
  });
}

}  // namespace

void preempt_borrowers(State& state, Cycle& cycle) {
  if (!anyone_borrows(state.accountant)) return;
  std::optional<Time> again = state.now;
  if (!state.last_victim_search || state.now >= *state.last_victim_search + kSearchInterval) {
    state.last_victim_search = state.now;
    again = VictimSearch(state, cycle).run();
  }
  if (again) cycle.run_again_by(std::max(*again, *state.last_victim_search + kSearchInterval));
}

void spare_needless_victims(State& state, Cycle& cycle) {
  std::vector<Task*> victims;
  victims.reserve(cycle.preemptions.size());
  for (const Preemption& each : cycle.preemptions) victims.push_back(&state.tasks.at(each.id));
  sort_dearest_first(victims, state.now);
  for (Task* victim : victims) {
    state.set_stopping(*victim, false);
    state.set_stopping(*victim, is_in_the_way(state, *victim));
  }
  std::erase_if(cycle.preemptions, [&](const Preemption& each) { return !state.tasks.at(each.id).stopping; });
}

}  // namespace slotwarden::negotiator
