#pragma once

#include <chrono>

#include "common/api/time.h"

namespace slotwarden::negotiator {

struct Options {
  // A task that has run for less is never preempted.
  Duration min_run_time = std::chrono::minutes(10);
  // How long smaller tasks may overtake the one that is due before room is reserved for it.
  Duration reserve_after = std::chrono::seconds(30);
  // Of past use.
  Duration half_life = std::chrono::hours(24);
};

}  // namespace slotwarden::negotiator
