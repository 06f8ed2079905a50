#pragma once

#include <random>
#include <string>
#include <vector>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {

// Changes a site at random, from a seed.
class Churn {
 public:
  struct Mix {
    bool contended =
        false;  // Groups are sound and mostly borrow, and their jobs are large and come one by one.
    bool tasks_end = false;  // Most tasks end by themselves as the site runs.
  };

  Churn(Site& site, unsigned seed) : Churn(site, seed, {false, false}) {}
  Churn(Site& site, unsigned seed, Mix mix);

  // Lets time pass with no cycle, and then stirs.
  void change(bool steady_pool);
  // With `steady_pool`, quotas stay as they are, so that what was within them remains so.
  void stir(bool steady_pool);
  Duration pause() { return pick<Duration>({0s, 1s, 40s, 11min, 3h}); }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool one_in(size_t chances) { return below(chances) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  void change_node();
  void regroup();
  void submit();

  Site& site_;
  std::mt19937 random_;
  Mix mix_;
  int jobs_ = 0;
};

// How many seeds to try. SLOTWARDEN_SEEDS=100000 searches further.
unsigned seeds();

// For comparisons, and for the messages of those that fail.
std::vector<std::string> in_words(const std::vector<Placement>& placements);
std::string in_words(const reference::World& world);

}  // namespace slotwarden::negotiator
