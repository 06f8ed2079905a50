#include "shim/agent/pressure.h"

#include <fmt/core.h>

#include <algorithm>

namespace slotwarden::agent {
namespace {

constexpr double kClosingStall = 30;
constexpr double kReopeningStall = 15;
constexpr std::chrono::seconds kStallWindow{10};
constexpr std::chrono::seconds kSwapWindow{60};

// Whether a quarter or more of what was reclaimed in between was for the node.
bool node_reclaimed(const PressureStats& before, const PressureStats& after) {
  const int64_t for_node = after.reclaimed_for_node - before.reclaimed_for_node;
  return for_node > 0 && for_node * 4 >= after.reclaimed - before.reclaimed;
}

}  // namespace

void PressureTracker::add(runtime::Clock::time_point now, const PressureStats& stats) {
  Bytes forced_out;
  if (!readings_.empty()) {
    const PressureStats& last = readings_.back().stats;
    if (stats.swapped < last.swapped || node_reclaimed(last, stats))
      forced_out = stats.swapped - last.swapped;
  }
  readings_.push_back({now, stats, forced_out});
  while (now - readings_.front().when > kSwapWindow) readings_.pop_front();

  recently_swapped_ = {};
  for (const Reading& reading : readings_)
    recently_swapped_ = std::max(recently_swapped_ + reading.forced_out, Bytes{});

  const double stall = stats.memory_stall.value_or(0);
  const bool high =
      stall >= (pressure_.high ? kReopeningStall : kClosingStall) && node_reclaimed_since(now - kStallWindow);
  pressure_ = {.memory = stats.memory_stall, .cpu = stats.cpu_stall, .high = high};
  if (high) pressure_.message = fmt::format("processes waited for memory {:.0f}% of the last 10 s", stall);
}

bool PressureTracker::node_reclaimed_since(runtime::Clock::time_point when) const {
  const auto first = std::find_if(readings_.begin(), readings_.end(),
                                  [&](const Reading& reading) { return reading.when >= when; });
  return node_reclaimed(first->stats, readings_.back().stats);
}

}  // namespace slotwarden::agent
