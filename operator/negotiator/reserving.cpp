#include "operator/negotiator/reserving.h"

#include <tuple>
#include <utility>

#include "operator/negotiator/placing.h"
#include "operator/negotiator/quota.h"

namespace slotwarden::negotiator {
namespace {

// Choosing a node looks at every one, so a cycle takes on only a few. The rest keep their seniority.
constexpr int kMostNewClaims = 2;
// When a node will be ready is worked out only for so many of those that lack the least.
constexpr int kMostHostsCompared = 64;
// At most one in this many of the nodes that could run a task drain at once, though always at least one.
constexpr int kNodesPerReservation = 20;
// A node on which nothing ends for this long, and nothing is bound to, is given up for another. The wait
// doubles each time, so that tasks of any length are outlasted in the end.
constexpr Duration kFirstPatience = std::chrono::hours(1);
// The memory of a task that has ended may be missing from a report for a moment. Longer, and it is gone.
constexpr Duration kReportLag = std::chrono::seconds(30);

void collect_tasks(const Account& account, std::vector<Task*>& tasks) {
  for (const auto& [ns, space] : account.group->namespaces) {
    for (const auto& [name, user] : space.users)
      tasks.insert(tasks.end(), user.tasks.begin(), user.tasks.end());
  }
  for (const Account* child : account.children) {
    if (child->group != account.group) collect_tasks(*child, tasks);
  }
}

std::optional<Time> later_of(std::optional<Time> a, std::optional<Time> b) {
  return a && b ? std::max(a, b) : std::nullopt;
}

// When every cap above the user is bound to admit `size` beside the present claims.
std::optional<Time> when_quota_is_free(const User& user, const Resources& size, Time now) {
  std::optional<Time> ready = now;
  for (const Account* above = &user.group->all; above != nullptr; above = above->parent) {
    Resources used = above->use + above->kept.size;
    if (!above->capped || exceeded_share(*above, used, size) == nullptr) continue;
    std::vector<Task*> tasks;
    collect_tasks(*above, tasks);
    ready = later_of(ready, when_enough_end(tasks, [&](const Task& task) {
                       return exceeded_share(*above, used -= task.granted, size) == nullptr;
                     }));
  }
  return ready;
}

// When the host is bound to have room for the task in that slot.
std::optional<Time> when_room_is_free(const Host& host, const Resources& request, int slot, Time now) {
  const Resources needed = host.least(request, slot);
  Resources room = host.free;
  bool has_pod = host.offer.free_pods > 0;
  bool has_slot = slot == kCutToSize || !host.offer.slots[slot].taken;
  if (has_pod && has_slot && needed.fits_in(room)) return now;
  return when_enough_end(host.tasks, [&](const Task& task) {
    has_slot = has_slot || task.fixed_slot == host.slot_name(slot);
    return needed.fits_in(room += task.granted) && has_slot;
  });
}

bool would_drain_enough(const Host& host, const Shape& shape, int slot) {
  return (host.offer.free_pods > 0 || !host.tasks.empty()) &&
         host.least(shape.request, slot).fits_in(host.when_drained());
}

// The unclaimed nodes that are large enough, in the tiers that may have another node draining. Each tier has
// its own allowance, so that a long wait for a GPU node does not use up that of the plain nodes.
std::vector<Host*> hosts_to_drain(Pool& pool, const Shape& shape) {
  struct Count {
    int nodes = 0;
    int draining = 0;
  };
  std::map<int, Count> tiers;
  std::vector<Host*> hosts;
  for (auto& [name, host] : pool.hosts()) {
    if (!could_serve(host, shape)) continue;
    Count& tier = tiers[host.tier];
    ++tier.nodes;
    tier.draining += host.kept.claims > 0 ? 1 : 0;
    if (host.kept.claims == 0) hosts.push_back(&host);
  }
  const auto is_spent = [](const Count& tier) {
    return tier.draining >= std::max(1, tier.nodes / kNodesPerReservation);
  };
  if (tiers.empty() || is_spent(tiers.begin()->second)) return {};
  std::erase_if(hosts, [&](const Host* host) { return is_spent(tiers[host->tier]); });
  return hosts;
}

// Points a claim that is not being counted at the node that will be ready first or, where no limit tells,
// lacks the least. `shunned` is the last choice.
bool choose_host(State& state, Claim& claim, const Host* shunned) {
  const Shape& shape = *claim.entry->shape;
  const User& user = *claim.entry->job->user;
  std::vector<std::pair<std::tuple<bool, int, double, size_t>, Host*>> nearest;
  for (Host* host : hosts_to_drain(state.pool, shape)) {
    const double lacking = dominant_share(shortfall(shape.request, host->free), shape.request);
    nearest.push_back({{host == shunned, host->tier, lacking, nearest.size()}, host});
  }
  std::ranges::sort(nearest);

  std::optional<std::tuple<bool, int, Time, double, Bytes>> best;
  int compared = 0;
  for (const auto& [order, host] : nearest) {
    if (best && ++compared == kMostHostsCompared) break;
    for (const int slot : host->slots_for(shape.request)) {
      const Resources size = host->nominal(shape.request, slot);
      if (!would_drain_enough(*host, shape, slot) || !caps_could_admit(user, size, true)) continue;
      const std::tuple cost{host == shunned, host->tier,
                            when_room_is_free(*host, shape.request, slot, state.now).value_or(Time::max()),
                            dominant_share(shortfall(size, host->free), size), size.memory};
      if (best && cost >= *best) continue;
      best = cost;
      claim.host = host;
      claim.slot = host->slot_name(slot);
      claim.size = size;
    }
  }
  if (!best) return false;
  claim.charge = state.price(claim.size);
  claim.quota_ready = when_quota_is_free(user, claim.size, state.now);
  claim.tasks_on_host = claim.host->tasks.size();
  claim.falls_short.reset();
  claim.expires = state.now + claim.patience;
  return true;
}

template <class Visit>
void for_each_kept(const Claim& claim, Visit visit) {
  if (claim.host != nullptr) visit(claim.host->kept);
  for (Account* above = claim.entry->job->user; above != nullptr; above = above->parent) visit(above->kept);
}

}  // namespace

std::optional<int> claimed_slot(const Claim& claim) {
  const Host& host = *claim.host;
  const Shape& shape = *claim.entry->shape;
  if (!could_serve(host, shape)) return std::nullopt;
  for (const int slot : host.slots_for(shape.request)) {
    if (host.slot_name(slot) == claim.slot) return slot;
  }
  return std::nullopt;
}

bool renew_claim(State& state, Claim& claim) {
  User& user = *claim.entry->job->user;
  const Shape& shape = *claim.entry->shape;
  if (!caps_could_admit(user, claim.size, true)) return false;
  if (claim.host == nullptr) {
    // No node stands idle while the task still waits for its quota.
    if (refusing_cap(user, shape.request, shape.runtime, state.now) != nullptr) {
      return would_fit_a_drained_node(state, *claim.entry->shape);
    }
  } else {
    const auto slot = claimed_slot(claim);
    if (!slot) return false;
    if (claim.preempting) return state.now < claim.expires;
    if (would_drain_enough(*claim.host, shape, *slot)) {
      claim.falls_short.reset();
    } else if (!claim.falls_short) {
      claim.falls_short = state.now + kReportLag;
    } else if (state.now >= claim.falls_short) {
      return false;
    }
    const bool drains =
        std::exchange(claim.tasks_on_host, claim.host->tasks.size()) > claim.host->tasks.size();
    if (drains || claim.ready > state.now)
      claim.expires = std::max(state.now, claim.ready.value_or(state.now)) + claim.patience;
    if (state.now < claim.expires) return true;
    claim.patience *= 2;
  }
  state.loosen(claim);
  if (!choose_host(state, claim, claim.host)) return false;
  state.loosen(claim);
  return true;
}

void reserve_for_overtaken(State& state) {
  for (int made = 0; made < kMostNewClaims;) {
    Job* senior = nullptr;
    for (Job* job : state.overtaken) {
      if (state.now - *job->overtaken_since < state.options.reserve_after ||
          state.now < job->reserve_not_before) {
        continue;
      }
      if (senior == nullptr || job->overtaken_since < senior->overtaken_since) senior = job;
    }
    if (senior == nullptr) return;

    Entry& entry = senior->entries[*senior->overtaken_entry];
    const Resources& request = entry.shape->request;
    state.unmark_overtaken(*senior);
    senior->reserve_not_before = state.now + state.options.reserve_after;
    if (!senior->has_unclaimed(entry) || !caps_could_admit(*senior->user, request, true)) continue;
    state.add_claim({.entry = &entry,
                     .size = request,
                     .patience = kFirstPatience,
                     .quota_ready = when_quota_is_free(*senior->user, request, state.now)});
    ++made;
  }
}

void drop_needless_claims(State& state) {
  for (auto claim = state.claims.end(); claim != state.claims.begin();) {
    const Entry& entry = *(--claim)->entry;
    if (entry.claims > entry.count || entry.job->claims > entry.job->may_start.value_or(INT32_MAX)) {
      claim = state.drop_claim(claim);
    }
  }
}

void update_gaps(State& state) {
  for (Claim& claim : state.claims) {
    std::optional<Time> ready = claim.preempting ? std::nullopt : claim.quota_ready;
    if (ready && claim.host != nullptr) {
      const auto slot = claimed_slot(claim);
      ready = slot ? later_of(ready,
                              when_room_is_free(*claim.host, claim.entry->shape->request, *slot, state.now))
                   : std::nullopt;
    }
    if (ready <= state.now) ready.reset();
    if (std::exchange(claim.ready, ready) != ready) state.loosen(claim);
    for_each_kept(claim, [](Kept& kept) { kept.gap_until = Time::max(); });
  }
  // No time at all comes before every time, so one claim without a gap closes it for all.
  for (const Claim& claim : state.claims) {
    for_each_kept(claim, [&](Kept& kept) { kept.gap_until = std::min(kept.gap_until, claim.ready); });
  }
}

void ask_to_review_claims(const State& state, Cycle& cycle) {
  for (const Claim& claim : state.claims) {
    if (claim.expires) cycle.run_again_by(*claim.expires);
    if (claim.falls_short) cycle.run_again_by(*claim.falls_short);
  }
}

}  // namespace slotwarden::negotiator
