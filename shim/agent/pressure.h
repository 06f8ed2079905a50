#pragma once

#include <deque>

#include "common/api/node_report.h"
#include "common/runtime/loop.h"
#include "shim/agent/pressure_stats.h"

namespace slotwarden::agent {

// Judges from a series of readings whether the node itself is short of memory. It reads nothing and has no
// clock.
//
// The kernel's stall figure includes tasks that thrash within their own limits, which is no reason to close
// a node. So a stall counts only while a fair part of all reclaim is done for the node as a whole.
class PressureTracker {
 public:
  // About once a second.
  void add(runtime::Clock::time_point now, const PressureStats& stats);

  // `high` from a memory stall of 30% until it is under 15% again. CPU stalls are only reported.
  const NodePressure& pressure() const { return pressure_; }

  // What the node's shortage has pushed into swap in the last minute. Swapping holds available memory up
  // while the node suffers, so this is to be taken off it. Memory that has long been idle in swap does not
  // count.
  Bytes recently_swapped() const { return recently_swapped_; }

 private:
  struct Reading {
    runtime::Clock::time_point when;
    PressureStats stats;
    Bytes forced_out;  // Since the reading before; negative when swap was given back.
  };

  bool node_reclaimed_since(runtime::Clock::time_point when) const;

  std::deque<Reading> readings_;
  NodePressure pressure_;
  Bytes recently_swapped_;
};

}  // namespace slotwarden::agent
