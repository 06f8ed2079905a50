#include "operator/negotiator/victims.h"

#include <tuple>

#include "operator/negotiator/reserving.h"

namespace slotwarden::negotiator {
namespace {

constexpr size_t kAbsent = SIZE_MAX;
constexpr int64_t kEffortOfAPlace = 100;

double lost_work(const Task& task, Time now) {
  return static_cast<double>(task.charge) * static_cast<double>((now - task.started).count());
}

void sort_dearest_first(std::vector<Task*>& tasks, Time now) {
  std::ranges::sort(tasks, std::greater(),
                    [&](const Task* task) { return std::pair(lost_work(*task, now), task->id); });
}

bool share_a_cap(const User& one, const User& other) {
  for (const Account* above = &one.group->all; above != nullptr; above = above->parent) {
    if (above->capped && above->contains(other)) return true;
  }
  return false;
}

// Tries out victims for one task in one place. They are marked as stopping while it lives, so that the
// accounts and hosts always show what would be left.
class Search {
 public:
  Search(State& state, const User& user, Resources size)
      : state_(state), user_(user), size_(std::move(size)) {}
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    for (Task* task : chosen_) state_.set_stopping(*task, false);
  }

  const std::vector<Task*>& chosen() const { return chosen_; }

  // Frees quota under each cap that lacks it, from the lowest up.
  bool free_quota(const std::vector<Task*>& candidates) {
    for (const Account* cap = &user_.group->all; cap != nullptr; cap = cap->parent) {
      for (auto task = candidates.begin(); const Share* share = short_share(*cap); ++task) {
        if (task == candidates.end()) return false;
        if (share->resource.in((*task)->granted) > 0 && cap->contains(*(*task)->user)) choose(**task);
      }
    }
    return true;
  }

  bool free_room(const Host& host, int slot, const Resources& request, const std::vector<Task*>& candidates) {
    host_ = &host;
    slot_ = slot;
    needed_ = host.least(request, slot);
    for (Task* task : candidates) {
      if (slot != kCutToSize && task->fixed_slot == host.slot_name(slot)) choose(*task);
    }
    for (Task* task : candidates) {
      if (has_room()) break;
      const Resources missing = shortfall(needed_, coming_free());
      // If nothing is missing but a place among the node's pods, any task will do.
      if (missing == Resources{} || dominant_share(task->granted, missing) > 0) choose(*task);
    }
    return has_room();
  }

  // Spares the victims, dearest first, that later ones have made needless. Returns the work that is lost.
  double spare_the_needless() {
    sort_dearest_first(chosen_, state_.now);
    double lost = 0;
    std::vector<Task*> needed;
    for (Task* task : chosen_) {
      state_.set_stopping(*task, false);
      if (has_room() && has_quota()) continue;
      state_.set_stopping(*task, true);
      needed.push_back(task);
      lost += lost_work(*task, state_.now);
    }
    chosen_ = std::move(needed);
    return lost;
  }

 private:
  bool may_stop(const Task& task) const {
    return !task.stopping && has_better_right(user_, size_, *task.user, [&](const Account& theirs) {
      return borrowed_share(theirs, task.granted, size_) != nullptr;
    });
  }

  void choose(Task& task) {
    if (!may_stop(task)) return;
    state_.set_stopping(task, true);
    chosen_.push_back(&task);
  }

  const Share* short_share(const Account& account) const {
    return account.capped ? exceeded_share(account, account.use - account.leaving + account.kept.size, size_)
                          : nullptr;
  }

  bool has_quota() const {
    const Account* above = &user_.group->all;
    while (above != nullptr && short_share(*above) == nullptr) above = above->parent;
    return above == nullptr;
  }

  Resources coming_free() const { return host_->free + host_->leaving - host_->kept.size; }

  bool has_room() const {
    if (!needed_.fits_in(coming_free())) return false;
    int64_t pods = host_->offer.free_pods - host_->kept.claims;
    bool has_slot = slot_ == kCutToSize || !host_->offer.slots[slot_].taken;
    for (const Task* task : host_->tasks) {
      if (pods > 0 && has_slot) break;
      pods += task->stopping ? 1 : 0;
      has_slot = has_slot || (task->stopping && task->fixed_slot == host_->slot_name(slot_));
    }
    return pods > 0 && has_slot;
  }

  State& state_;
  const User& user_;
  Resources size_;
  const Host* host_ = nullptr;
  int slot_ = kCutToSize;
  Resources needed_;
  std::vector<Task*> chosen_;
};

bool will_fit(State& state, const Claim& claim) {
  const auto slot = claimed_slot(claim);
  if (!slot) return false;
  state.keep(claim, -1);
  Search search(state, *claim.entry->job->user, claim.size);
  const bool fits =
      search.free_quota({}) && search.free_room(*claim.host, *slot, claim.entry->shape->request, {});
  state.keep(claim, 1);
  return fits;
}

bool fails_a_claim(State& state, const Task& spared) {
  // Most victims are needed on their own node, which is the quicker to rule on.
  return std::ranges::any_of(state.claims,
                             [&](const Claim& claim) {
                               return claim.preempting && claim.host == spared.host &&
                                      !will_fit(state, claim);
                             }) ||
         std::ranges::any_of(state.claims, [&](const Claim& claim) {
           return claim.preempting && share_a_cap(*claim.entry->job->user, *spared.user) &&
                  !will_fit(state, claim);
         });
}

}  // namespace

const Share* borrowed_share(const Account& account, const Resources& held, const Resources& wanted) {
  for (const Share& share : account.shares) {
    const Resource& resource = share.resource;
    if (resource.in(held) > 0 && resource.in(wanted) > 0 &&
        static_cast<double>(resource.in(account.use) - resource.in(account.leaving)) > share.quota) {
      return &share;
    }
  }
  return nullptr;
}

const Account& home_of(const User& user) {
  return user.group->own.shares.empty() ? user.group->all : user.group->own;
}

const Account* account_with_a_right(const User& user, const Resources& size) {
  for (const Account* above = &home_of(user); above->group != nullptr; above = above->parent) {
    if (within_quota(*above, size)) return above;
    if (above->capped && exceeded_share(*above, above->use + above->kept.size, size) != nullptr) break;
  }
  return nullptr;
}

Victims::Victims(State& state) : state_(state), positions_(state.pool.host_numbers(), kAbsent) {
  std::vector<std::tuple<double, TaskId, Task*>> losses;
  state.accounts.for_each_user([&](User& user) {
    const Account& home = home_of(user);
    if (!user.group->in_tree() || borrowed_share(home, home.use, home.use) == nullptr) return;
    for (Task* task : user.tasks) {
      // Never one that this very cycle has placed.
      const Time of_age = task->started + std::max(state.options.min_run_time, Duration(1));
      if (of_age > state.now) {
        next_of_age_ = std::min(of_age, next_of_age_.value_or(of_age));
      } else if (!task->stopping) {
        losses.emplace_back(lost_work(*task, state.now), task->id, task);
      }
    }
  });
  std::ranges::sort(losses);

  const auto entry_for = [&](Host& host, double least_loss) -> OnHost& {
    if (positions_[host.number] == kAbsent) {
      positions_[host.number] = hosts_.size();
      hosts_.push_back({.host = &host, .reach = host.free + host.leaving, .least_loss = least_loss});
    }
    return hosts_[positions_[host.number]];
  };
  // These may need no further victim, so they come first.
  if (state.accounts.root().leaving != Resources{}) {
    for (auto& [name, host] : state.pool.hosts()) {
      if (host.leaving != Resources{}) entry_for(host, 0);
    }
  }
  for (const auto& [loss, id, task] : losses) {
    by_loss_.push_back(task);
    OnHost& entry = entry_for(*task->host, loss);
    entry.by_loss.push_back(task);
    entry.reach += task->granted;
  }
}

std::optional<Plan> Victims::plan_for(User& user, const Shape& shape) {
  // The tasks that would free quota most cheaply are the same wherever the task goes.
  std::vector<Task*> for_quota;
  if (Search search(state_, user, shape.request); search.free_quota(by_loss_)) {
    for_quota = search.chosen();
  } else {
    return std::nullopt;
  }

  std::optional<Plan> best;
  const auto consider = [&](Host& host, int slot, const std::vector<Task*>& candidates) {
    effort_ += kEffortOfAPlace;
    Search search(state_, user, host.nominal(shape.request, slot));
    // A fixed slot may take more quota than the task asked for.
    const auto& quota_candidates = slot == kCutToSize ? for_quota : by_loss_;
    if (!search.free_quota(quota_candidates) || !search.free_room(host, slot, shape.request, candidates))
      return;
    const double lost = search.spare_the_needless();
    if (!best || lost < best->lost_work) best = Plan{&host, slot, search.chosen(), lost};
  };
  const auto consider_host = [&](OnHost& entry) {
    Host& host = *entry.host;
    ++effort_;
    if (!shape.request.fits_in(entry.reach) || !could_serve(host, shape)) return;
    if (entry.by_age.empty()) {
      entry.by_age = entry.by_loss;
      std::ranges::stable_sort(entry.by_age, std::greater(), &Task::started);
    }
    for (const int slot : host.slots_for(shape.request)) {
      if (host.keeps(host.slot_name(slot))) continue;
      // Small tasks first lose least if one will do, and young tasks first if several must go.
      consider(host, slot, entry.by_loss);
      if (entry.by_age != entry.by_loss) consider(host, slot, entry.by_age);
    }
  };

  if (const auto spot = state_.pool.best_spot(shape, state_.now, [](const Resources&) { return true; })) {
    consider(*spot->host, spot->slot, {});
    if (best) return best;
  }
  for (OnHost* entry : clearing_) consider_host(*entry);
  for (OnHost& entry : hosts_) {
    if (best && best->lost_work <= entry.least_loss) break;
    consider_host(entry);
  }
  if (best) {
    for (const Task* victim : best->victims) {
      OnHost* entry = &hosts_[positions_[victim->host->number]];
      if (std::ranges::find(clearing_, entry) == clearing_.end()) clearing_.push_back(entry);
    }
  }
  return best;
}

void spare_needless_victims(State& state, std::vector<Preemption>& preemptions) {
  std::vector<Task*> victims;
  victims.reserve(preemptions.size());
  for (const Preemption& each : preemptions) victims.push_back(state.tasks.find(each.id));
  sort_dearest_first(victims, state.now);
  for (Task* victim : victims) {
    state.set_stopping(*victim, false);
    state.set_stopping(*victim, fails_a_claim(state, *victim));
  }
  std::erase_if(preemptions, [&](const Preemption& each) { return !state.tasks.find(each.id)->stopping; });
}

}  // namespace slotwarden::negotiator
