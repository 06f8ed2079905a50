#include "operator/health/scores.h"

namespace slotwarden::health {
namespace {

// Past this, old results count half, so that a long history cannot outweigh the present for ever.
constexpr int kMostResults = 10'000;
constexpr int kMostRunningCounted = 100;

void add_to(Scores::Score& sum, Scores::Score part) {
  sum.succeeded += part.succeeded;
  sum.failed += part.failed;
}

}  // namespace

void Scores::add(const std::string& node, Score score) {
  add_to(by_node_[node], score);
  add_to(total_, score);
  if (score.succeeded > 0) ran_on_.insert(node);
  if (total_.succeeded + total_.failed <= kMostResults) return;
  total_ = {};
  for (auto& [name, each] : by_node_) {
    each = {each.succeeded / 2, each.failed / 2};
    add_to(total_, each);
  }
  std::erase_if(by_node_, [](const auto& each) { return each.second.succeeded + each.second.failed == 0; });
}

bool Scores::note_running(const std::string& run, const std::string& node, Time since) {
  ran_on_.insert(node);
  return running_.try_emplace(run, Running{node, since}).second;
}

void Scores::forget(const std::string& node) {
  total_ = elsewhere(node);
  by_node_.erase(node);
  ran_on_.erase(node);
}

Scores::Score Scores::elsewhere(const std::string& node) const {
  const auto here = by_node_.find(node);
  if (here == by_node_.end()) return total_;
  return {total_.succeeded - here->second.succeeded, total_.failed - here->second.failed};
}

int Scores::running_elsewhere(const std::string& node, Time since) const {
  int count = 0;
  for (const auto& [run, running] : running_) {
    if (running.node != node && running.since <= since && ++count == kMostRunningCounted) break;
  }
  return count;
}

}  // namespace slotwarden::health
