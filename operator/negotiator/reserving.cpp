#include <queue>
#include <tuple>
#include <utility>

#include "operator/negotiator/cycle.h"
#include "operator/negotiator/quota.h"

namespace slotwarden::negotiator {
namespace {

// Choosing a node looks at every one, so a cycle takes on only a few. The rest keep their seniority.
constexpr int kMostNewReservations = 2;
// When a node will be ready is worked out only for so many of those that lack the least.
constexpr int kMostNodesCompared = 64;
// At most one in this many of the nodes that could run a task drain at once, though always at least one.
constexpr int kNodesPerReservation = 20;
// A node on which nothing ends for this long, and nothing is bound to, is given up for another. The wait
// doubles each time, so that tasks of any length are outlasted in the end.
constexpr Duration kFirstPatience = std::chrono::hours(1);
// The memory of a task that has ended may be missing from a report for a moment. Longer, and it is gone.
constexpr Duration kReportLag = std::chrono::seconds(30);

std::optional<Time> later_of(std::optional<Time> a, std::optional<Time> b) {
  return a && b ? std::max(a, b) : std::nullopt;
}

// When each of the group's caps is bound to admit `size` beside the present reservations.
std::optional<Time> when_quota_is_free(State& state, const Group& group, const Resources& size) {
  std::optional<Time> ready = state.now;
  for (const Account* cap : group.caps) {
    Resources used = cap->committed();
    if (exceeded_quota(*cap, used, size) == nullptr) continue;
    std::vector<Task*> tasks;
    for (const auto& [who, submitter] : state.accountant.submitters()) {
      if (cap->contains(submitter)) tasks.insert(tasks.end(), submitter.tasks.begin(), submitter.tasks.end());
    }
    const auto enough = [&](const Task& task) {
      return exceeded_quota(*cap, used -= task.granted, size) == nullptr;
    };
    ready = later_of(ready, when_enough_end(tasks, enough));
  }
  return ready;
}

// When the node is bound to have room for the task in that slot.
std::optional<Time> when_room_is_free(const PoolNode& node, const Resources& request, int slot, Time now) {
  const Resources needed = node.least(request, slot);
  Resources room = node.free;
  bool has_slot = !node.is_taken(slot);
  if (node.offer.free_pods > 0 && has_slot && needed.fits_in(room)) return now;
  return when_enough_end(node.tasks, [&](const Task& task) {
    has_slot = has_slot || task.fixed_slot == node.slot_name(slot);
    return needed.fits_in(room += task.granted) && has_slot;
  });
}

bool would_drain_enough(const PoolNode& node, const Resources& request, int slot) {
  return (node.offer.free_pods > 0 || !node.tasks.empty()) &&
         node.least(request, slot).fits_in(node.free_when_drained());
}

// The unreserved nodes that are large enough, in the tiers that may have another node draining. Each tier has
// its own allowance, so that a long wait for a GPU node does not use up that of the plain nodes.
std::vector<PoolNode*> nodes_to_drain(Pool& pool, const Signature& task) {
  struct Tier {
    int nodes = 0;
    int draining = 0;

    bool is_spent() const { return draining >= std::max(1, nodes / kNodesPerReservation); }
  };
  std::map<int, Tier> tiers;
  std::vector<PoolNode*> nodes;
  for (auto& [name, node] : pool.nodes()) {
    if (!node.could_serve(task)) continue;
    Tier& tier = tiers[node.tier];
    ++tier.nodes;
    tier.draining += node.reserved.count > 0 ? 1 : 0;
    if (node.reserved.count == 0) nodes.push_back(&node);
  }
  if (tiers.empty() || tiers.begin()->second.is_spent()) return {};
  std::erase_if(nodes, [&](const PoolNode* node) { return tiers[node->tier].is_spent(); });
  return nodes;
}

// Points a reservation that is not being counted at the node that will be ready first or, where no limit
// tells, lacks the least. The node that it has now is the last choice.
bool choose_node(State& state, ActiveReservation& reservation) {
  const Resources& request = reservation.task->request;
  const PoolNode* present = reservation.node;
  const std::vector<PoolNode*> nodes = nodes_to_drain(state.pool, *reservation.task);
  using Distance = std::tuple<bool, int, double, size_t>;  // The last is the position in `nodes`.
  std::priority_queue<Distance, std::vector<Distance>, std::greater<>> nearest;
  for (const PoolNode* node : nodes) {
    nearest.emplace(node == present, node->tier, part_lacking(request, node->free), nearest.size());
  }

  std::optional<std::tuple<bool, int, Time, double, Bytes>> best;
  for (int compared = 0; !nearest.empty() && compared < kMostNodesCompared; nearest.pop()) {
    PoolNode* node = nodes[std::get<size_t>(nearest.top())];
    for (const int slot : node->slots_for(request)) {
      const Resources size = node->nominal(request, slot);
      if (!would_drain_enough(*node, request, slot) || !caps_could_admit(reservation.group(), size, true))
        continue;
      const Time ready = when_room_is_free(*node, request, slot, state.now).value_or(Time::max());
      const std::tuple cost{node == present, node->tier, ready, part_lacking(size, node->free), size.memory};
      if (best && cost >= *best) continue;
      best = cost;
      reservation.node = node;
      reservation.slot = node->slot_name(slot);
      reservation.size = size;
    }
    compared += best ? 1 : 0;
  }
  if (!best) return false;
  reservation.charge = state.price(reservation.size);
  reservation.quota_ready = when_quota_is_free(state, reservation.group(), reservation.size);
  reservation.tasks_on_node = reservation.node->tasks.size();
  reservation.falls_short.reset();
  reservation.expires = state.now + reservation.patience;
  return true;
}

// Looks after a reservation that is not being counted and whose task cannot start. Returns whether it stands.
bool renew(State& state, ActiveReservation& reservation) {
  Autocluster& task = *reservation.task;
  const Time now = state.now;
  if (!caps_could_admit(reservation.group(), reservation.size, true)) return false;
  if (const PoolNode* node = reservation.node) {
    const auto slot = reservation.usable_slot();
    if (!slot) return false;
    if (reservation.preempting) return now < reservation.expires;
    if (would_drain_enough(*node, task.request, *slot)) {
      reservation.falls_short.reset();
    } else {
      reservation.falls_short = reservation.falls_short.value_or(now + kReportLag);
      if (now >= reservation.falls_short) return false;
    }
    const bool drains = std::exchange(reservation.tasks_on_node, node->tasks.size()) > node->tasks.size();
    if (drains || reservation.ready > now) {
      reservation.expires = std::max(now, reservation.ready.value_or(now)) + reservation.patience;
    }
    if (now < reservation.expires) return true;
    reservation.patience *= 2;
  } else if (refusing_cap(reservation.group(), task.request, task.runtime, now) != nullptr) {
    return state.fits_a_drained_node(task);  // No node stands idle while the task still waits for its quota.
  }
  state.retry_tasks_behind(reservation);
  const bool found = choose_node(state, reservation);
  state.retry_tasks_behind(reservation);
  return found;
}

std::optional<Match> match_for(const State& state, const ActiveReservation& reservation) {
  const Signature& task = *reservation.task;
  if (!reservation.preempting) return state.allowed_match(reservation.group(), task);
  return state.pool.best_match(
      task, state.now, [&](const Resources& size) { return within_ceilings(reservation.group(), size); });
}

// Starts the reservation's task, or renews or drops the reservation. Returns the next.
Reservations::iterator serve_reservation(State& state, Cycle& cycle, Reservations::iterator reservation) {
  if (cycle.is_full()) return std::next(reservation);
  QueuedJob& job = *reservation->job;
  const bool may_run = reservation->group().in_tree() && job.submitter->is_allowed();
  state.count_reservation(*reservation, -1);
  const auto match = may_run ? match_for(state, *reservation) : std::nullopt;
  const bool stands = may_run && !match && renew(state, *reservation);
  state.count_reservation(*reservation, 1);
  if (match) {
    size_t batch = 0;
    while (job.batches[batch].autocluster != reservation->task || job.batches[batch].count <= 0) ++batch;
    cycle.placements.push_back(state.start(job, batch, *match));
  }
  // With a reservation in hand it goes to the back of those that wait for one.
  if (stands && !job.overtaken) job.overtaken_since.reset();
  return stands ? std::next(reservation) : state.drop_reservation(reservation);
}

}  // namespace

void reserve_for_overtaken_jobs(State& state) {
  const Duration wait = state.options.reserve_after;
  for (int made = 0; made < kMostNewReservations;) {
    QueuedJob* senior = nullptr;
    for (QueuedJob* job : state.overtaken) {
      if (state.now - *job->overtaken_since < wait || state.now < job->reserve_not_before) continue;
      if (senior == nullptr || job->overtaken_since < senior->overtaken_since) senior = job;
    }
    if (senior == nullptr) return;

    const std::shared_ptr<Autocluster> task = senior->overtaken;
    const Group& group = *senior->submitter->group;
    state.unmark_overtaken(*senior);
    senior->reserve_not_before = state.now + wait;
    if (!senior->has_unreserved(*task) || !caps_could_admit(group, task->request, true)) continue;
    state.add_reservation({.job = senior,
                           .task = task,
                           .size = task->request,
                           .patience = kFirstPatience,
                           .quota_ready = when_quota_is_free(state, group, task->request)});
    ++made;
  }
}

void start_reserved_tasks(State& state, Cycle& cycle) {
  Reservations& all = state.reservations;
  // One that ends can leave room over for one that was tried before it.
  for (size_t before = SIZE_MAX; all.size() < before;) {
    before = all.size();
    // One that preempts does not count later reservations, which would take the quota that its victims free.
    for (const ActiveReservation& each : all) {
      if (!each.preempting) state.count_reserved_quota(each, -1);
    }
    for (auto each = all.begin(); each != all.end();) {
      if (!each->preempting) state.count_reserved_quota(*each, 1);
      each = each->preempting ? serve_reservation(state, cycle, each) : std::next(each);
    }
    for (auto each = all.begin(); each != all.end();) {
      each = each->preempting ? std::next(each) : serve_reservation(state, cycle, each);
    }
  }
}

void plan_backfill(State& state) {
  const auto for_each_sum = [](const ActiveReservation& reservation, auto visit) {
    if (reservation.node != nullptr) visit(reservation.node->reserved);
    for (Account* above = &reservation.group().all; above != nullptr; above = above->parent)
      visit(above->reserved);
  };
  for (ActiveReservation& each : state.reservations) {
    std::optional<Time> ready = each.preempting ? std::nullopt : each.quota_ready;
    if (ready && each.node != nullptr) {
      const auto slot = each.usable_slot();
      ready = later_of(
          ready, slot ? when_room_is_free(*each.node, each.task->request, *slot, state.now) : std::nullopt);
    }
    if (ready <= state.now) ready.reset();
    if (std::exchange(each.ready, ready) != ready) state.retry_tasks_behind(each);
    for_each_sum(each, [](Reserved& sum) { sum.backfill_until = Time::max(); });
  }
  // No time at all comes before every time, so one reservation with no known start ends backfilling for all.
  for (const ActiveReservation& each : state.reservations) {
    for_each_sum(each, [&](Reserved& sum) { sum.backfill_until = std::min(sum.backfill_until, each.ready); });
  }
}

}  // namespace slotwarden::negotiator
