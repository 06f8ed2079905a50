#pragma once

#include <functional>
#include <queue>
#include <vector>

#include "operator/negotiator/accountant.h"

namespace slotwarden::negotiator {

// One round of giving turns to the submitters beneath an account. At each level of the tree the account of
// lowest rank goes next, so groups fill their quotas evenly and then share surplus in proportion to them, and
// submitters converge on their weights. Nobody is given a limit to round, so no capacity is lost to
// fractions.
class FairShareRound {
 public:
  // Does something for one of the submitter's tasks, or returns false, which ends its turns in this round.
  // `position` is for its place among the heads of the submitter's queue. It starts at 0 in each round.
  using Serve = std::function<bool(SubmitterAccount&, size_t& position)>;
  // Whether nothing more can be done for anyone at or beneath this account.
  using IsDone = std::function<bool(const Account&)>;

  explicit FairShareRound(Account& account) : account_(&account) {}

  // Offers the turn to one submitter after another until one is served. Returns whether any was.
  bool serve_next(const Serve& serve, const IsDone& is_done) {
    if (is_done(*account_)) return false;
    if (account_->is_submitter) return serve(static_cast<SubmitterAccount&>(*account_), position_);
    if (children_.empty()) rank_children();
    while (!due_.empty()) {
      const size_t index = due_.top().second;
      due_.pop();
      if (!children_[index].serve_next(serve, is_done)) continue;
      due_.emplace(children_[index].account_->rank(), index);
      return true;
    }
    return false;
  }

 private:
  using Ranked = std::pair<std::pair<double, double>, size_t>;  // A child's rank and its index.

  void rank_children() {
    children_.reserve(account_->children.size());
    for (const auto& [name, child] : account_->children) {
      if (child->allowed) due_.emplace(child->rank(), children_.size());
      children_.emplace_back(*child);
    }
  }

  Account* account_;
  size_t position_ = 0;
  std::vector<FairShareRound> children_;  // By name, which settles ties.
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> due_;
};

}  // namespace slotwarden::negotiator
