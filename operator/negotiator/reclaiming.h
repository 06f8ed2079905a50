#pragma once

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Takes back borrowed room for the waiting tasks of groups that are below their quotas. Each preemption comes
// with a claim, so that the room goes to the task that it was cleared for. It searches at most once every
// two seconds, and asks for a cycle when a search is owed.
void reclaim_borrowed(State& state, Cycle& cycle);

}  // namespace slotwarden::negotiator
