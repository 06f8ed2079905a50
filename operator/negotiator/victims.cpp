#include "operator/negotiator/victims.h"

#include <tuple>

#include "operator/negotiator/quota.h"

namespace slotwarden::negotiator {
namespace {

constexpr int64_t kEffortOfAPlace = 100;

double lost_work(const Task& task, Time now) {
  return static_cast<double>(task.charge) * static_cast<double>((now - task.started).count());
}

// The quota of the cap that would not admit `size` even with the stopping tasks gone, or null.
const EffectiveQuota* lacking_quota(const Account& cap, const Resources& size) {
  return exceeded_quota(cap, cap.committed_once_stopped(), size);
}

bool will_have_quota(const Group& group, const Resources& size) {
  return std::ranges::none_of(group.caps, [&](const Account* cap) { return lacking_quota(*cap, size); });
}

// Where a task would go, as it will be once the stopping tasks have gone.
struct Place {
  const PoolNode& node;
  int slot;
  Resources needed;

  bool is_slot_of(const Task& task) const { return task.fixed_slot == node.slot_name(slot); }
  bool will_be_free() const { return missing() == Resources{} && will_have_pod_and_slot(); }

  Resources missing() const {
    Resources room = node.free;
    add(room, node.stopping, 1);
    add(room, node.reserved.size, -1);
    return shortfall(needed, room);
  }

  bool will_have_pod_and_slot() const {
    int64_t pods = node.offer.free_pods - node.reserved.count;
    bool has_slot = !node.is_taken(slot);
    for (const Task* task : node.tasks) {
      if (pods > 0 && has_slot) break;
      pods += task->stopping ? 1 : 0;
      has_slot = has_slot || (task->stopping && is_slot_of(*task));
    }
    return pods > 0 && has_slot;
  }
};

// Tries out victims for one task of that size. They are marked as stopping while it lives, so that the
// accounts and nodes always show what would be left.
class DryRun {
 public:
  DryRun(State& state, const Group& group, Resources size)
      : state_(state), group_(group), size_(std::move(size)) {}
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;
  ~DryRun() {
    for (Task* task : chosen_) state_.set_stopping(*task, false);
  }

  const std::vector<Task*>& chosen() const { return chosen_; }

  // Frees quota under each cap that lacks it, from the lowest up. Returns whether there is enough.
  bool free_quota(const std::vector<Task*>& candidates) {
    for (const Account* cap : group_.caps) {
      for (auto task = candidates.begin(); const EffectiveQuota* quota = lacking_quota(*cap, size_); ++task) {
        if (task == candidates.end()) return false;
        if (quota->resource.in((*task)->granted) > 0 && cap->contains(*(*task)->submitter)) choose(**task);
      }
    }
    return true;
  }

  // Frees the slot and enough room on the node. Returns whether there is enough.
  bool free_room(const Place& place, const std::vector<Task*>& candidates) {
    for (Task* task : candidates) {
      if (place.slot != kCutToSize && place.is_slot_of(*task)) choose(*task);
    }
    for (Task* task : candidates) {
      const Resources missing = place.missing();
      if (missing == Resources{} && place.will_have_pod_and_slot()) return true;
      // If nothing is missing but a place among the node's pods, any task will do.
      if (missing == Resources{} || dominant_share(task->granted, missing) > 0) choose(*task);
    }
    return place.will_be_free();
  }

  // Spares the victims, dearest first, that later ones have made needless. Returns the work that is lost.
  double spare_the_needless(const Place& place) {
    sort_dearest_first(chosen_, state_.now);
    double lost = 0;
    for (Task* task : chosen_) {
      state_.set_stopping(*task, false);
      state_.set_stopping(*task, !place.will_be_free() || !will_have_quota(group_, size_));
      if (task->stopping) lost += lost_work(*task, state_.now);
    }
    std::erase_if(chosen_, [](const Task* task) { return !task->stopping; });
    return lost;
  }

 private:
  void choose(Task& task) {
    const auto borrows = [&](const Account& theirs) {
      return overdrawn_quota(theirs, task.granted, size_) != nullptr;
    };
    if (task.stopping || !has_better_right(group_, size_, *task.submitter->group, borrows)) return;
    state_.set_stopping(task, true);
    chosen_.push_back(&task);
  }

  State& state_;
  const Group& group_;
  Resources size_;
  std::vector<Task*> chosen_;
};

}  // namespace

Victims::Victims(State& state) : state_(state) {
  std::vector<std::tuple<double, TaskId, Task*>> losses;
  for (const auto& [who, submitter] : state.accountant.submitters()) {
    const Account& home = submitter.group->home();
    if (overdrawn_quota(home, home.use, home.use) == nullptr) continue;
    for (Task* task : submitter.tasks) {
      // Never one that this very cycle has placed.
      const Time of_age = task->started + std::max(state.options.min_run_time, Duration(1));
      if (of_age > state.now) {
        next_of_age_ = std::min(of_age, next_of_age_.value_or(of_age));
      } else if (!task->stopping) {
        losses.emplace_back(lost_work(*task, state.now), task->id, task);
      }
    }
  }
  std::ranges::sort(losses);

  const auto entry_for = [&](PoolNode& node, double least_loss) -> OnNode& {
    const auto [position, is_new] = positions_.try_emplace(&node, nodes_.size());
    if (is_new) nodes_.push_back({&node, node.free + node.stopping, least_loss});
    return nodes_[position->second];
  };
  // These may need no further victim, so they come first.
  for (auto& [name, node] : state.pool.nodes()) {
    if (node.stopping != Resources{}) entry_for(node, 0);
  }
  for (const auto& [loss, id, task] : losses) {
    by_loss_.push_back(task);
    OnNode& entry = entry_for(*task->node, loss);
    entry.by_loss.push_back(task);
    entry.reach += task->granted;
  }
}

std::optional<PreemptionPlan> Victims::plan_for(const Group& group, const Signature& task) {
  // The tasks that would free quota most cheaply are the same wherever the task goes.
  std::vector<Task*> for_quota;
  if (DryRun trial(state_, group, task.request); trial.free_quota(by_loss_)) {
    for_quota = trial.chosen();
  } else {
    return std::nullopt;
  }

  std::optional<PreemptionPlan> best;
  const auto consider = [&](PoolNode& node, int slot, const std::vector<Task*>& candidates) {
    effort_ += kEffortOfAPlace;
    DryRun trial(state_, group, node.nominal(task.request, slot));
    // A fixed slot may take more quota than the task asked for.
    if (!trial.free_quota(slot == kCutToSize ? for_quota : by_loss_)) return;
    const Place place{node, slot, node.least(task.request, slot)};
    if (!trial.free_room(place, candidates)) return;
    const double lost = trial.spare_the_needless(place);
    if (!best || lost < best->lost_work) best = {&node, slot, trial.chosen(), lost};
  };
  const auto consider_node = [&](OnNode& entry) {
    PoolNode& node = *entry.node;
    ++effort_;
    if (!task.request.fits_in(entry.reach) || !node.could_serve(task)) return;
    if (entry.by_age.empty()) {
      entry.by_age = entry.by_loss;
      std::ranges::stable_sort(entry.by_age, std::greater(), &Task::started);
    }
    for (const int slot : node.slots_for(task.request)) {
      if (node.reserved_slots.contains(node.slot_name(slot))) continue;
      // Small tasks first lose least if one will do, and young tasks first if several must go.
      consider(node, slot, entry.by_loss);
      if (entry.by_age != entry.by_loss) consider(node, slot, entry.by_age);
    }
  };

  if (const auto match = state_.pool.best_match(task, state_.now)) consider(*match->node, match->slot, {});
  if (best) return best;
  for (const size_t position : clearing_) consider_node(nodes_[position]);
  for (OnNode& entry : nodes_) {
    if (best && best->lost_work <= entry.least_loss) break;
    consider_node(entry);
  }
  if (!best) return std::nullopt;
  for (const Task* victim : best->victims) {
    const size_t position = positions_.at(victim->node);
    if (std::ranges::count(clearing_, position) == 0) clearing_.push_back(position);
  }
  return best;
}

bool will_fit(State& state, const ActiveReservation& reservation) {
  const auto slot = reservation.usable_slot();
  if (!slot) return false;
  const Place place{*reservation.node, *slot, reservation.node->least(reservation.task->request, *slot)};
  state.count_reservation(reservation, -1);
  const bool fits = will_have_quota(reservation.group(), reservation.size) && place.will_be_free();
  state.count_reservation(reservation, 1);
  return fits;
}

void sort_dearest_first(std::vector<Task*>& tasks, Time now) {
  std::ranges::sort(tasks, std::greater(),
                    [&](const Task* task) { return std::pair(lost_work(*task, now), task->id); });
}

}  // namespace slotwarden::negotiator
