#pragma once

#include <string>

#include "common/api/verdict.h"
#include "shim/hook/input.h"
#include "shim/slot/store.h"

namespace slotwarden::hook {

// Confines the container, records it and becomes its keeper, which ends this process with status 0. Returns
// only if the container must not start, with the refusal: kRejected if the node is at fault, such as when the
// memory has gone, and kCannotStart if a limit cannot be enforced; or with the verdict of a task that has run
// in this pod already. Nothing is left in the store then.
Verdict create_runtime(const slot::Store& store, const State& state);

// The refusal that stands for `error`.
Verdict cannot_confine(const std::exception& error);

// Writes the verdict and forgets the container. Does nothing for one that create_runtime did not accept.
void poststop(const slot::Store& store, const State& state);

// One line about what the hook finds on this node. Throws if it could not confine a container here.
std::string selftest(const slot::Store& store);

}  // namespace slotwarden::hook
