#pragma once

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Starts the claimed tasks that now fit, wherever that is, and those that preempt first. Renews the other
// claims, and drops those that can no longer be met.
void serve_claims(State& state, Cycle& cycle);

}  // namespace slotwarden::negotiator
