// The tasks that are held because a rule refuses their pods.
#include <algorithm>

#include "operator/queue/holds.h"
#include "operator/queue/tasks.h"

namespace slotwarden::queue {
namespace {

bool is_refusal(const Hold& hold) {
  return hold.reason == Reason::kCannotStart && hold.subcode == kSubcodeRefused;
}

}  // namespace

void Tasks::hold_refused(Bytes size, const std::string& message) {
  Hold& hold = hold_for({.reason = Reason::kCannotStart,
                         .code = kCodeCannotCreateProcess,
                         .subcode = kSubcodeRefused,
                         .message = message,
                         .limit = digest_});
  while (!idle_.empty() && size_of_batch(idle_.rbegin()->first) >= size)
    hold.tasks.insert(idle_.extract(idle_.rbegin()->first).mapped());
  std::erase_if(holds_, [](const Hold& each) { return each.tasks.empty(); });
}

std::optional<Attempt> Tasks::smallest_refused() const {
  const auto hold = std::ranges::find_if(holds_, is_refusal);
  if (hold == holds_.end() || hold->tasks.empty()) return std::nullopt;
  TaskIndex smallest = hold->tasks.lowest();
  for (const IndexSet::Range range : hold->tasks.ranges()) {
    for (TaskIndex index = range.first; index <= range.last && tried(smallest).memory > Bytes{}; ++index) {
      if (tried(index).memory < tried(smallest).memory) smallest = index;
    }
  }
  return Attempt{smallest, tried(smallest).attempts};
}

void Tasks::release_refused() {
  for (const Hold& hold : holds_) {
    if (is_refusal(hold)) release(hold);
  }
  std::erase_if(holds_, is_refusal);
}

}  // namespace slotwarden::queue
