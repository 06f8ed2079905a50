#pragma once

#include <algorithm>

#include "common/api/job_status.h"

namespace slotwarden::queue {

// Slows a job whose pods Kubernetes has turned down, so that it does not ask in a loop. The job starts one
// pod at a time, and one more for each that is bound.
class Throttle {
 public:
  // A pod was turned down, so it is back to one at a time.
  void restart(Waiting why) {
    why_ = std::move(why);
    window_ = 1;
  }

  // Allows none until `resume`, and returns how long that should take: twice as long each time in a row.
  Duration pause() {
    paused_ = true;
    return std::min<Duration>(std::chrono::seconds(1 << std::min(pauses_++, 9)), std::chrono::minutes(5));
  }
  void resume() { paused_ = false; }

  void pod_bound() {
    if (paused_) return;
    pauses_ = 0;
    ++window_;
  }

  // How many more pods may be made while `unbound` have no node yet.
  int32_t allows(int32_t unbound) const { return paused_ ? 0 : std::max(0, window_ - unbound); }
  bool is_paused() const { return paused_; }
  // So many have been bound that the trouble is over.
  bool is_over() const { return window_ >= 64; }
  const Waiting& why() const { return why_; }

 private:
  Waiting why_;
  int32_t window_ = 1;
  int pauses_ = 0;
  bool paused_ = false;
};

}  // namespace slotwarden::queue
