#pragma once

#include <algorithm>
#include <optional>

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

  // Stops the tasks of this size or more until `resume`. Returns how long that should take, which is twice as
  // long each time in a row, or nothing if it is paused already.
  std::optional<Duration> pause(Bytes size) {
    const bool was_paused = is_paused();
    paused_from_ = std::min(size, paused_from_.value_or(size));
    if (was_paused) return std::nullopt;
    return std::min<Duration>(std::chrono::seconds(1 << std::min(pauses_++, 9)), std::chrono::minutes(5));
  }
  void resume() { paused_from_.reset(); }

  void pod_bound() {
    if (is_paused()) return;
    pauses_ = 0;
    ++window_;
  }

  // How many more pods may be made while `unbound` have no node yet.
  int32_t allows(int32_t unbound) const { return std::max(0, window_ - unbound); }
  bool is_paused() const { return paused_from_.has_value(); }
  bool stops(Bytes size) const { return paused_from_ && size >= *paused_from_; }
  // So many have been bound that the trouble is over.
  bool is_over() const { return window_ >= 64; }
  const Waiting& why() const { return why_; }

 private:
  Waiting why_;
  int32_t window_ = 1;
  int pauses_ = 0;
  std::optional<Bytes> paused_from_;
};

}  // namespace slotwarden::queue
