#pragma once

#include <chrono>

#include "common/api/time.h"

namespace slotwarden::controller {

// The time of day, except that it never goes back. If the machine's clock is set back, this one runs at half
// speed until the two agree again, so that no deadline stalls.
class Clock {
 public:
  Time now(Time wall = wall_clock(),
           std::chrono::steady_clock::time_point steady = std::chrono::steady_clock::now()) {
    const Time at_least = agreed_ + std::chrono::floor<Duration>(steady - agreed_at_) / 2;
    if (wall < at_least) return at_least;
    agreed_ = wall;
    agreed_at_ = steady;
    return wall;
  }

 private:
  Time agreed_;
  std::chrono::steady_clock::time_point agreed_at_;
};

}  // namespace slotwarden::controller
