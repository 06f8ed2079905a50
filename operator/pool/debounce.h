#pragma once

#include "common/runtime/loop.h"

namespace slotwarden::pool {

// Runs an action once for any number of requests: soon after the first, and no sooner than `gap` after its
// previous run. It costs nothing while nobody asks.
class Debounce {
 public:
  Debounce(runtime::Loop& loop, runtime::Clock::duration gap, runtime::Task action)
      : loop_(loop), gap_(gap), action_(std::move(action)) {}

  void request() {
    if (std::exchange(requested_, true)) return;
    timer_ = loop_.at(earliest_, [this] {
      requested_ = false;
      earliest_ = runtime::Clock::now() + gap_;
      action_();
    });
  }

 private:
  runtime::Loop& loop_;
  runtime::Clock::duration gap_;
  runtime::Task action_;
  bool requested_ = false;
  runtime::Clock::time_point earliest_;
  runtime::Timer timer_;
};

}  // namespace slotwarden::pool
