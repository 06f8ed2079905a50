#pragma once

#include <map>
#include <string>

#include "operator/negotiator/state.h"

// Negotiator's methods of the same names say what these do. The state must be settled.
namespace slotwarden::negotiator {

Standing standing(const Job& job);
std::map<std::string, GroupStatus> group_statuses(State& state);

}  // namespace slotwarden::negotiator
