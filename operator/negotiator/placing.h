#pragma once

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Starts waiting tasks in turn until none fits: first those that their groups' quotas cover, then those that
// borrow. Notes the jobs that were due and that others overtook.
void place_waiting_tasks(State& state, Cycle& cycle);

// The best spot that the user's caps allow, whoever's turn it is.
std::optional<Spot> allowed_spot(State& state, User& user, const Shape& shape);

// Whether waiting could ever bring it room. The answer may be a minute old.
bool would_fit_a_drained_node(State& state, Shape& shape);

// For Turns: the account has used all of its quota of CPU, which every task needs.
bool has_no_quota_left(const Account& account);

}  // namespace slotwarden::negotiator
