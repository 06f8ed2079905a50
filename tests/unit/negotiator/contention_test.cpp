// Seeded properties of every cycle, with reservations and preemption at work.

#include <gmock/gmock.h>

#include <set>
#include <utility>

#include "tests/unit/negotiator/churn.h"

namespace slotwarden::negotiator {
namespace {

using reference::QuotaTree;
using reference::World;
using testing::IsEmpty;

constexpr int kStirs = 20;

// Shows `check` every cycle of every seed. Half the seeds change nodes and groups too, unless `steady_pool`.
template <class Check>
void for_every_cycle(bool steady_pool, Check check) {
  for (unsigned seed = 0; seed < seeds() && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Site site;
    site.watch([&](const Decisions& decisions) {
      if (!testing::Test::HasFailure()) check(site, decisions);
    });
    Churn churn(site, seed, {.contended = seed % 5 != 0, .tasks_end = true});
    for (int stir = 0; stir < kStirs; ++stir, churn.stir(steady_pool || seed % 2 == 0)) {
      site.run_for(churn.pause());
    }
  }
}

const Demand& demand_in(const World& world, const std::string& job) {
  return *std::ranges::find(world.demands, job, &Demand::key);
}

// Gives back (1) or takes (-1) the task's room on its node.
void move_room(World& world, const RunningTask& task, int sign) {
  const auto offer = std::ranges::find(world.offers, task.node, &Offer::name);
  if (offer == world.offers.end()) return;
  sign > 0 ? offer->unrequested += task.granted : offer->unrequested -= task.granted;
  offer->headroom += task.granted.memory * sign;
  offer->free_pods += sign;
  for (OfferedSlot& slot : offer->slots) {
    if (slot.name == task.fixed_slot) slot.taken = sign < 0;
  }
}

RunningTask as_task(const World& world, const Reservation& kept) {
  return {demand_in(world, kept.job).submitter, kept.node, kept.size, kept.fixed_slot};
}

// As if the reserved tasks were running.
World with_reservations(World world, const std::vector<Reservation>& reservations) {
  for (const Reservation& kept : reservations) {
    move_room(world, world.running.emplace_back(as_task(world, kept)), -1);
  }
  return world;
}

// As it will be once the stopping tasks have gone, except for those that are `spared`.
World once_stopped(Site& site, const std::set<TaskId>& spared) {
  World world = site.world();
  const std::vector<RunningTask> tasks = std::exchange(world.running, {});
  auto running = tasks.begin();
  for (const auto& [id, task] : site.tasks()) {
    if (task.preempted && !spared.contains(id)) {
      move_room(world, *running++, 1);
    } else {
      world.running.push_back(*running++);
    }
  }
  return world;
}

RunningTask task_with_id(Site& site, TaskId id) {
  return site.world().running[std::distance(site.tasks().begin(), site.tasks().find(id))];
}

bool is_exceeded(const Offer& offer) {
  const Resources& left = offer.unrequested;
  return std::min({left.cpus.value, left.memory.value, offer.headroom.value, offer.free_pods}) < 0 ||
         std::ranges::any_of(left.extended, [](const auto& each) { return each.second < 0; });
}

// Whether every task that preempts has its node and its quota, beside all else that is reserved.
bool preempting_tasks_fit(const World& world, const std::vector<Reservation>& reservations) {
  for (size_t each = 0; each < reservations.size(); ++each) {
    if (!reservations[each].preempting) continue;
    std::vector<Reservation> others = reservations;
    others.erase(others.begin() + static_cast<ptrdiff_t>(each));
    const RunningTask task = as_task(world, reservations[each]);
    MilliCpu asked;
    for (const Batch& batch : demand_in(world, reservations[each].job).batches) {
      if (batch.request.fits_in(task.granted)) asked = std::max(asked, batch.request.cpus);
    }
    if (!reference::could_start(with_reservations(world, others), task, asked)) return false;
  }
  return true;
}

TEST(Contention, NoNodeOrQuotaIsExceeded) {
  for_every_cycle(true, [](Site& site, const Decisions& decisions) {
    if (decisions.placements.empty()) return;
    const World world = site.world();
    for (const Offer& offer : world.offers) EXPECT_FALSE(is_exceeded(offer)) << offer.name;
    std::set<std::pair<std::string, std::string>> slots;
    for (const RunningTask& task : world.running) {
      EXPECT_TRUE(task.fixed_slot.empty() || slots.emplace(task.node, task.fixed_slot).second);
    }
    EXPECT_THAT(QuotaTree(world).exceeded_quotas(), IsEmpty());
  });
}

TEST(Contention, NothingThatFitsBesideTheReservationsIsLeftWaiting) {
  size_t reserved = 0;
  for_every_cycle(false, [&](Site& site, const Decisions&) {
    const std::vector<Reservation> reservations = site.negotiator().reservations();
    reserved += reservations.size();
    const World world = with_reservations(site.world(), reservations);
    EXPECT_THAT(in_words(reference::negotiate(world)), IsEmpty()) << in_words(world);
  });
  EXPECT_GT(reserved, seeds());
}

TEST(Contention, EveryVictimWasBorrowingFromItsPreemptorAndPastItsMinimumRunTime) {
  size_t victims = 0;
  for_every_cycle(false, [&](Site& site, const Decisions& decisions) {
    std::set<TaskId> ids;
    for (const Preemption& each : decisions.preemptions) ids.insert(each.id);
    for (const Preemption& each : decisions.preemptions) {
      ++victims;
      const RunningTask victim = task_with_id(site, each.id);
      EXPECT_GE(site.now() - victim.started, Options{}.min_run_time);
      World world = once_stopped(site, ids);
      const Demand preemptor = demand_in(world, each.for_job);
      SCOPED_TRACE(each.for_job + " takes " + describe(victim.granted) + " on " + victim.node +
                   in_words(world));
      EXPECT_TRUE(QuotaTree(world).borrows_from(victim, preemptor.submitter));
      // The same cycle may go on to lend the preemptor's side what a reservation had kept.
      std::erase_if(world.running, [&](const RunningTask& task) { return task.started == site.now(); });
      EXPECT_TRUE(std::ranges::any_of(preemptor.batches, [&](const Batch& batch) {
        return batch.count > 0 &&
               QuotaTree(world).is_owed(preemptor.submitter, batch.request, victim.submitter);
      }));
    }
  });
  EXPECT_GT(victims, seeds());
}

TEST(Contention, NoVictimIsNeedless) {
  for_every_cycle(false, [](Site& site, const Decisions& decisions) {
    const std::vector<Reservation> reservations = site.negotiator().reservations();
    for (const Preemption& each : decisions.preemptions) {
      const RunningTask victim = task_with_id(site, each.id);
      EXPECT_FALSE(preempting_tasks_fit(once_stopped(site, {each.id}), reservations))
          << each.for_job << " takes " << describe(victim.granted) << " on " << victim.node
          << in_words(with_reservations(site.world(), reservations));
    }
  });
}

TEST(Contention, AJobThatPreemptsHasStartedOnceNoVictimIsLeft) {
  for (unsigned seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    Site site;
    std::set<std::string> owed;
    site.watch([&](const Decisions& decisions) {
      for (const Placement& each : decisions.placements) owed.erase(each.job);
      for (const Preemption& each : decisions.preemptions) owed.insert(each.for_job);
      if (std::ranges::any_of(site.tasks(), [](const auto& each) { return each.second.preempted; })) return;
      EXPECT_THAT(std::exchange(owed, {}), IsEmpty()) << "seed " << seed << in_words(site.world());
    });
    Churn churn(site, seed, {.contended = seed % 5 != 0, .tasks_end = true});
    for (int stir = 0; stir < kStirs && !HasFailure(); ++stir, churn.stir(seed % 2 == 0)) {
      site.run_for(churn.pause());
      owed.clear();
    }
  }
}

// One return is lawful: a group that has taken back its quota may go on to borrow.
TEST(Contention, NoTwoJobsGoOnPreemptingEachOther) {
  for (unsigned seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    Site site;
    struct Rally {
      std::string winner;
      int strokes = 0;
    };
    std::map<std::set<std::string>, Rally> rallies;
    site.watch([&](const Decisions& decisions) {
      for (const Preemption& each : decisions.preemptions) {
        Rally& rally = rallies[{each.for_job, site.tasks().at(each.id).placement.job}];
        if (std::exchange(rally.winner, each.for_job) != each.for_job) ++rally.strokes;
        EXPECT_LE(rally.strokes, 2) << "seed " << seed << ", " << each.for_job << in_words(site.world());
      }
    });
    Churn churn(site, seed, {.contended = true});
    for (int stir = 0; stir < kStirs && !HasFailure(); ++stir, churn.stir(seed % 2 == 0)) {
      rallies.clear();
      site.run_for(3h);
    }
  }
}

}  // namespace
}  // namespace slotwarden::negotiator
