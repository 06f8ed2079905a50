#pragma once

#include <functional>
#include <map>
#include <random>

#include "common/api/time.h"
#include "tests/support/simulation/simulation.h"

namespace slotwarden::simulation {

// The time, the dice and the findings that the parts of one simulation share.
class World {
 public:
  World(uint32_t seed, BrokenRule broken) : random_(seed), broken_(broken) {}

  Time now() const { return now_; }
  void at(Time when, std::function<void()> action) {
    agenda_.emplace(std::max(when, now_), std::move(action));
  }
  void after(Duration delay, std::function<void()> action) { at(now_ + delay, std::move(action)); }

  void run_until(Time end) {
    while (!agenda_.empty() && agenda_.begin()->first <= end) {
      const auto next = agenda_.extract(agenda_.begin());
      now_ = next.key();
      next.mapped()();
    }
    now_ = end;
  }

  // The standard distributions differ between libraries, and a seed must mean the same everywhere.
  int between(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  Duration up_to(Duration most) { return Duration(between(1, static_cast<int>(most.count()))); }

  // Whether this fault strikes now, which is then counted.
  bool fault(const char* name, int odds) {
    if (calm_ || !one_in(odds)) return false;
    count(name);
    return true;
  }
  void end_faults() { calm_ = true; }
  bool breaks(BrokenRule rule) const { return broken_ == rule; }

  void count(const std::string& what) { ++result_.counts[what]; }
  void problem(std::string text) { result_.problems.push_back(std::move(text)); }
  const Result& result() const { return result_; }

 private:
  std::mt19937 random_;
  BrokenRule broken_;
  bool calm_ = false;
  Time now_{std::chrono::years(50)};
  std::multimap<Time, std::function<void()>> agenda_;
  Result result_;
};

}  // namespace slotwarden::simulation
