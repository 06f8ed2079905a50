#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "common/api/deadlines.h"

namespace slotwarden::health {

// A node that has yet to show that it works gets a few pods, and the rest once one has succeeded or some
// seconds have passed. So a small job keeps tasks in hand to try elsewhere, if the node turns out broken.
class Probation {
 public:
  // Whether one more pod may go to the node now. A yes counts that pod. `pods_out` is how many its job has.
  bool admit(const std::string& node, int pods_out, Time now);
  void pass(const std::string& node);
  // After a back-off: it is tried with one pod.
  void restart(const std::string& node);
  void forget(const std::string& node);

  // The nodes whose seconds have passed.
  std::vector<std::string> take_due(Time now) { return ends_.take_due(now); }
  std::optional<Time> next_deadline() const { return ends_.next(); }

 private:
  struct Trial {
    bool passed = false;
    bool after_backoff = false;
    int pods = 0;
  };

  std::unordered_map<std::string, Trial> trials_;
  Deadlines<std::string> ends_;
};

}  // namespace slotwarden::health
