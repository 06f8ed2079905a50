#pragma once

#include <optional>
#include <vector>

#include "operator/negotiator/quota.h"
#include "operator/negotiator/state.h"

namespace slotwarden::negotiator {

// Tasks to stop so that one waiting task fits in one place, within every cap.
struct Plan {
  Host* host = nullptr;
  int slot = kCutToSize;
  std::vector<Task*> victims;
  double lost_work = 0;  // Millicores times milliseconds.
};

// The tasks that run on borrowed quota and are old enough to stop, as they were when this was made.
class Victims {
 public:
  explicit Victims(State& state);

  // The plan that loses the least work, or nothing if the task would not fit whatever is stopped. Room that
  // stopping tasks will leave, and that nothing has claimed, counts as free.
  std::optional<Plan> plan_for(User& user, const Shape& shape);

  // When the next borrowing task becomes old enough.
  std::optional<Time> next_of_age() const { return next_of_age_; }
  bool empty() const { return hosts_.empty(); }
  // A measure of the time spent: 1 for each glance at a node, more for each place tried.
  int64_t effort() const { return effort_; }

 private:
  struct OnHost {
    Host* host = nullptr;
    std::vector<Task*> by_loss;
    std::vector<Task*> by_age;
    Resources reach;  // The most that could come free.
    double least_loss = 0;
  };

  State& state_;
  std::vector<Task*> by_loss_;
  std::vector<OnHost> hosts_;      // By least loss.
  std::vector<size_t> positions_;  // In hosts_, by Host::number.
  std::vector<OnHost*>
      clearing_;  // Those that earlier plans took victims from, which may have left room over.
  std::optional<Time> next_of_age_;
  int64_t effort_ = 0;
};

// Each plan is made alone, so a later one can make a victim needless: by stopping a larger task, or by ending
// a reservation. This takes back, dearest first, the cycle's preemptions that no claim depends on.
void spare_needless_victims(State& state, std::vector<Preemption>& preemptions);

// A share that the account has exceeded, not counting its stopping tasks, of a resource that both `held` and
// `wanted` have. Null if there is none.
const Share* borrowed_share(const Account& account, const Resources& held, const Resources& wanted);

// The account whose quota a user draws on first.
const Account& home_of(const User& user);

// The lowest account above the user that has quota left for `size`, if no cap beneath it refuses that.
const Account* account_with_a_right(const User& user, const Resources& size);

// Whether `claimant` may take `size` from `holder`. Where their paths to the top part, the claimant's side
// must have quota left, and every account on the holder's side must borrow. So a group within its quota never
// loses a task, and what it takes back cannot be taken from it again.
template <class Borrows>
bool has_better_right(const User& claimant, const Resources& size, const User& holder, Borrows borrows) {
  const Account* theirs = &home_of(holder);
  if (theirs->contains(claimant)) return false;
  for (; !theirs->contains(claimant); theirs = theirs->parent) {
    if (!borrows(*theirs)) return false;
  }
  const Account* ours = &claimant.group->own;
  while (ours->parent != theirs) ours = ours->parent;
  return within_quota(*ours, size);
}

}  // namespace slotwarden::negotiator
