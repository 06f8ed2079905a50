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
bool node_reclaimed(const Vitals& before, const Vitals& after) {
  const int64_t for_node = after.reclaimed_for_node - before.reclaimed_for_node;
  return for_node > 0 && for_node * 4 >= after.reclaimed - before.reclaimed;
}

}  // namespace

void PressureGauge::add(runtime::Clock::time_point now, const Vitals& vitals) {
  Bytes forced_out;
  if (!readings_.empty()) {
    const Vitals& last = readings_.back().vitals;
    if (vitals.swapped < last.swapped || node_reclaimed(last, vitals))
      forced_out = vitals.swapped - last.swapped;
  }
  readings_.push_back({now, vitals, forced_out});
  while (now - readings_.front().when > kSwapWindow) readings_.pop_front();

  swap_debt_ = {};
  for (const Reading& reading : readings_) swap_debt_ = std::max(swap_debt_ + reading.forced_out, Bytes{});

  const double stall = vitals.memory_stall.value_or(0);
  const bool high =
      stall >= (pressure_.high ? kReopeningStall : kClosingStall) && node_reclaimed_since(now - kStallWindow);
  pressure_ = {.memory = vitals.memory_stall, .cpu = vitals.cpu_stall, .high = high};
  if (high) pressure_.message = fmt::format("processes waited for memory {:.0f}% of the last 10 s", stall);
}

bool PressureGauge::node_reclaimed_since(runtime::Clock::time_point when) const {
  const auto first = std::find_if(readings_.begin(), readings_.end(),
                                  [&](const Reading& reading) { return reading.when >= when; });
  return node_reclaimed(first->vitals, readings_.back().vitals);
}

}  // namespace slotwarden::agent
