#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Tasks to stop so that one waiting task fits in one place, within every cap.
struct PreemptionPlan {
  PoolNode* node = nullptr;
  int slot = kCutToSize;
  std::vector<Task*> victims;
  double lost_work = 0;  // Millicores times milliseconds.
};

// The tasks that run on borrowed quota and are old enough to stop, as they were when this was made.
class Victims {
 public:
  explicit Victims(State& state);

  // The plan that loses the least work, or nothing if the task would not fit whatever is stopped. Room that
  // stopping tasks will leave, and that is not reserved, counts as free.
  std::optional<PreemptionPlan> plan_for(const Group& group, const Signature& task);

  // When the next borrowing task becomes old enough.
  std::optional<Time> next_of_age() const { return next_of_age_; }
  bool empty() const { return nodes_.empty(); }
  // A measure of the time spent: 1 for each glance at a node, more for each place tried.
  int64_t effort() const { return effort_; }

 private:
  // The candidates on one node.
  struct OnNode {
    PoolNode* node = nullptr;
    Resources reach;  // The most that could come free.
    double least_loss = 0;
    std::vector<Task*> by_loss;
    std::vector<Task*> by_age;  // The same tasks, youngest first, once the node has been tried.
  };

  State& state_;
  std::vector<Task*> by_loss_;
  std::vector<OnNode> nodes_;                              // By least loss.
  std::unordered_map<const PoolNode*, size_t> positions_;  // In nodes_.
  std::vector<size_t> clearing_;  // Those that earlier plans took victims from, which may leave room over.
  std::optional<Time> next_of_age_;
  int64_t effort_ = 0;
};

// Whether the reservation's task will fit once the tasks that are stopping have gone.
bool will_fit(State& state, const ActiveReservation& reservation);

// By the work that stopping them would lose.
void sort_dearest_first(std::vector<Task*>& tasks, Time now);

}  // namespace slotwarden::negotiator
