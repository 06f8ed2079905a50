#include "operator/negotiator/reclaiming.h"

#include <fmt/core.h>

#include <cmath>

#include "operator/negotiator/turns.h"
#include "operator/negotiator/victims.h"

namespace slotwarden::negotiator {
namespace {

constexpr Duration kSearchInterval = std::chrono::seconds(2);
// One search stops at either of these, and the next goes on from there.
constexpr int kMostClaimsPerSearch = 128;
constexpr int64_t kMostEffortPerSearch = 200'000;
// Every cycle tries every claim.
constexpr size_t kMostClaims = 1024;
// Long enough for victims to use their grace period. A claim that outlasts it is made afresh, and counts on
// the same victims if they are still stopping.
constexpr Duration kClaimLifetime = std::chrono::minutes(2);

// Whether its reservations have no claim on its quota: it is over that already, or they alone would be.
bool reserves_on_credit(const Account& account) {
  return account.kept.claims > 0 && std::ranges::any_of(account.shares, [&](const Share& share) {
           return std::max(share.resource.in(account.use), share.resource.in(account.kept.size)) >
                  share.ceiling;
         });
}

bool anyone_borrows(Accounts& accounts) {
  return std::ranges::any_of(accounts.groups(), [](const auto& named) {
    const Group& group = named.second;
    const auto borrows = [](const Account& account) {
      return borrowed_share(account, account.use, account.use) != nullptr || reserves_on_credit(account);
    };
    return borrows(group.all) || borrows(group.own);
  });
}

std::string preemption_message(const Task& victim, const User& claimant, const Resources& size) {
  const Account& home = home_of(*victim.user);
  const Share* share = borrowed_share(home, victim.granted, size);
  if (share == nullptr) share = &home.shares.front();
  const Resource& resource = share->resource;
  return fmt::format("group {} takes back its quota; group {} was using {} with a quota of {}",
                     claimant.group->name, home.group->name, resource.describe(resource.in(home.use)),
                     resource.describe(std::llround(share->quota)));
}

class Reclaimer {
 public:
  Reclaimer(State& state, Cycle& cycle) : state_(state), cycle_(cycle) {}

  // Returns when to search again if nothing changes.
  std::optional<Time> search() {
    hasten_reservations();
    const bool has_reservations_on_credit = std::ranges::any_of(state_.claims, [](const Claim& claim) {
      return reserves_on_credit(home_of(*claim.entry->job->user));
    });
    Turns turns(state_.accounts.root(), ++state_.round, [](const Account&) { return false; });
    for (int made = 0; User* user = turns.next();) {
      if (victims_ && victims_->empty() && !has_reservations_on_credit) break;
      if (made == kMostClaimsPerSearch || state_.claims.size() >= kMostClaims ||
          (victims_ && victims_->effort() > kMostEffortPerSearch)) {
        return state_.now;
      }
      if (claim_for_next_task(*user)) {
        turns.served(*user);
        ++made;
      } else {
        Turns::drop(*user);
      }
    }
    for (auto& [name, group] : state_.accounts.groups()) group.own.hopeless.clear();
    return victims_ ? victims_->next_of_age() : std::nullopt;
  }

 private:
  // A task that reserved a node while the borrowers were too young to stop need not wait for them to end.
  void hasten_reservations() {
    for (auto claim = state_.claims.begin(); claim != state_.claims.end();) {
      if (victims_ && victims_->effort() > kMostEffortPerSearch / 2) return;
      Entry& entry = *claim->entry;
      bool replaced = false;
      if (!claim->preempting) {
        state_.keep(*claim, -1);
        replaced =
            account_with_a_right(*entry.job->user, entry.shape->request) != nullptr && clear_room_for(entry);
        state_.keep(*claim, 1);
      }
      claim = replaced ? state_.drop_claim(claim) : std::next(claim);
    }
  }

  bool claim_for_next_task(User& user) {
    std::vector<Refusal>& hopeless = user.group->own.hopeless;
    if (account_with_a_right(user, {.cpus = {1}}) == nullptr) return false;
    for (; user.cursor < user.line.heads().size(); ++user.cursor) {
      const Line::Head& head = user.line.heads()[user.cursor];
      const Shape& shape = *head.shape;
      const auto covers = [&](const Refusal& refusal) {
        return refusal.filter == shape.filter->id && refusal.request.fits_in(shape.request);
      };
      if (std::ranges::any_of(hopeless, covers) || account_with_a_right(user, shape.request) == nullptr)
        continue;
      Entry* entry = head.place.entry->queue->first_unclaimed();
      if (entry == nullptr) continue;

      if (clear_room_for(*entry)) return true;
      hopeless.push_back({.request = shape.request, .filter = shape.filter->id});
    }
    return false;
  }

  // A borrower's reservation gives way as its tasks do, and costs no work.
  bool clear_room_for(Entry& entry) {
    User& user = *entry.job->user;
    std::vector<std::list<Claim>::iterator> weaker;
    for (auto claim = state_.claims.begin(); claim != state_.claims.end(); ++claim) {
      const User& holder = *claim->entry->job->user;
      if (!claim->preempting && has_better_right(user, entry.shape->request, holder, reserves_on_credit)) {
        weaker.push_back(claim);
      }
    }
    if (!victims_) victims_.emplace(state_);
    for (const auto& claim : weaker) state_.keep(*claim, -1);
    const auto plan = victims_->plan_for(user, *entry.shape);
    for (const auto& claim : weaker) state_.keep(*claim, 1);
    if (!plan) return false;

    carry_out(*plan, entry);
    for (const auto& claim : weaker) {
      if (claim->host == plan->host || crowds_a_cap_of(user, *claim)) state_.drop_claim(claim);
    }
    return true;
  }

  static bool crowds_a_cap_of(const User& user, const Claim& claim) {
    for (const Account* cap = &user.group->all; cap != nullptr; cap = cap->parent) {
      if (cap->capped && cap->contains(*claim.entry->job->user) &&
          exceeded_share(*cap, cap->use - cap->leaving + cap->kept.size - claim.size, claim.size) !=
              nullptr) {
        return true;
      }
    }
    return false;
  }

  void carry_out(const Plan& plan, Entry& entry) {
    const Resources size = plan.host->nominal(entry.shape->request, plan.slot);
    for (const Task* victim : plan.victims) {
      cycle_.decisions.preemptions.push_back(
          {victim->id, entry.job->key, preemption_message(*victim, *entry.job->user, size)});
    }
    for (Task* victim : plan.victims) state_.set_stopping(*victim, true);
    state_.add_claim({.entry = &entry,
                      .host = plan.host,
                      .slot = plan.host->slot_name(plan.slot),
                      .size = size,
                      .preempting = true,
                      .expires = state_.now + kClaimLifetime});
  }

  State& state_;
  Cycle& cycle_;
  std::optional<Victims> victims_;
};

}  // namespace

void reclaim_borrowed(State& state, Cycle& cycle) {
  const auto earliest = [&] {
    return state.last_reclaim ? *state.last_reclaim + kSearchInterval : state.now;
  };
  if (!anyone_borrows(state.accounts)) return;
  std::optional<Time> again = state.now;
  if (state.now >= earliest()) {
    state.last_reclaim = state.now;
    again = Reclaimer(state, cycle).search();
  }
  if (again) cycle.run_again_by(std::max(*again, earliest()));
}

}  // namespace slotwarden::negotiator
