#pragma once

#include <optional>

#include "common/api/time.h"

namespace slotwarden::controller {

// Makes work due once for any number of requests: at the first, and no sooner than `gap` after it last was.
class Debounce {
 public:
  explicit Debounce(Duration gap) : gap_(gap) {}

  void request() { requested_ = true; }

  // Whether to do the work now.
  bool take_due(Time now) {
    if (!requested_ || now < earliest_) return false;
    requested_ = false;
    earliest_ = now + gap_;
    return true;
  }

  std::optional<Time> next_deadline() const { return requested_ ? std::optional(earliest_) : std::nullopt; }

 private:
  Duration gap_;
  bool requested_ = false;
  Time earliest_;
};

}  // namespace slotwarden::controller
