#pragma once

#include "operator/negotiator/state.h"

// The steps of a cycle. Negotiator::cycle has their order.
namespace slotwarden::negotiator {

// What one cycle has decided so far, and how much it may.
struct Cycle : Decisions {
  size_t most_placements = 0;

  bool is_full() const { return placements.size() >= most_placements; }
  void run_again_by(std::optional<Time> time) {
    if (time) run_again = std::min(*time, run_again.value_or(*time));
  }
};

// reserving.cpp

// Reserves quota for the jobs that have been overtaken for longer than Options::reserve_after.
void reserve_for_overtaken_jobs(State& state);
// Starts the reserved tasks that now fit, wherever that is, and those that preempt first. Each of the other
// reservations is renewed, given a node to drain if it needs one, or dropped if it can no longer be met.
void start_reserved_tasks(State& state, Cycle& cycle);
// Works out until when shorter tasks may use what is reserved.
void plan_backfill(State& state);

// placing.cpp

// Starts waiting tasks in turn until none fits: first those that their groups' quotas cover, then those that
// borrow. Notes the jobs that were due and that others overtook.
void place_waiting_tasks(State& state, Cycle& cycle);

// preempting.cpp

// Takes back borrowed room for the waiting tasks of groups that are below their quotas. Each preemption comes
// with a reservation, so that the room goes to the task that it was cleared for. It searches at most once
// every two seconds, and asks for a cycle when a search is owed.
void preempt_borrowers(State& state, Cycle& cycle);
// Victims are chosen for one task at a time, so a later choice can make one needless: by stopping a larger
// task, or by ending a reservation. This takes back, dearest first, the preemptions that nothing depends on.
void spare_needless_victims(State& state, Cycle& cycle);

}  // namespace slotwarden::negotiator
