#pragma once

#include "operator/negotiator/state.h"

// Negotiator's methods of the same names say what these do. The state must be settled.
namespace slotwarden::negotiator {

std::optional<Waiting> explain(State& state, Job& job);
std::vector<std::string> jobs_to_explain(State& state, size_t most);

}  // namespace slotwarden::negotiator
