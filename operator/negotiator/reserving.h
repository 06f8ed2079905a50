#pragma once

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Gives a claim to the jobs that have been overtaken for longer than Options::reserve_after.
void reserve_for_overtaken(State& state);

// Starts the claimed tasks that now fit, wherever that is. Gives the others a node to drain if they need one,
// and drops the claims that can no longer be met.
void serve_claims(State& state, Cycle& cycle);

// Drops the newest claims of jobs that have since started so many tasks that they have none left for them.
void drop_needless_claims(State& state);

// Works out until when shorter tasks may use what is kept.
void update_gaps(State& state);

// Asks for a cycle when the first claim runs out.
void ask_to_review_claims(const State& state, Cycle& cycle);

}  // namespace slotwarden::negotiator
