#pragma once

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// The position of the claim's slot, or nothing if its node can no longer serve it.
std::optional<int> claimed_slot(const Claim& claim);

// Gives a claim to the jobs that have been overtaken for longer than Options::reserve_after.
void reserve_for_overtaken(State& state);

// Looks after a claim that is not being counted and whose task cannot start yet, and gives it a node to drain
// if it needs one. Returns whether it stands.
bool renew_claim(State& state, Claim& claim);

// Drops the newest claims of jobs that have since started so many tasks that they have none left for them.
void drop_needless_claims(State& state);

// Works out until when shorter tasks may use what is kept.
void update_gaps(State& state);

// Asks for a cycle when the first claim runs out.
void ask_to_review_claims(const State& state, Cycle& cycle);

}  // namespace slotwarden::negotiator
