#include "operator/health/closed_nodes.h"

#include <algorithm>
#include <array>
#include <set>

namespace slotwarden::health {

bool ClosedNodes::close(ClosedNode row) {
  const Key key{row.to, row.node};
  const auto [entry, is_new] = rows_.try_emplace(key, row);
  if (row.until > entry->second.until) entry->second = std::move(row);
  ends_.set(key, entry->second.until);
  return is_new;
}

std::vector<ClosedNode> ClosedNodes::reopen_due(Time now) {
  std::vector<ClosedNode> reopened;
  for (const Key& key : ends_.take_due(now)) reopened.push_back(std::move(rows_.extract(key).mapped()));
  return reopened;
}

bool ClosedNodes::reopen(const std::string& node, const Jobs& to, Cause cause) {
  const auto row = rows_.find({to, node});
  if (row == rows_.end() || row->second.cause != cause) return false;
  ends_.cancel(row->first);
  rows_.erase(row);
  return true;
}

void ClosedNodes::reopen_all(const Jobs& to) {
  for (const ClosedNode* row : closed_to(to)) reopen(row->node, to, row->cause);
}

std::vector<ClosedNode> ClosedNodes::forget_node(const std::string& node) {
  std::vector<ClosedNode> removed;
  for (const auto& [key, row] : rows_) {
    if (row.node == node) removed.push_back(row);
  }
  for (const ClosedNode& row : removed) reopen(node, row.to, row.cause);
  return removed;
}

void ClosedNodes::reschedule(const Jobs& to, Cause cause, Time until) {
  for (auto row = rows_.lower_bound({to, ""}); row != rows_.end() && row->second.to == to; ++row) {
    if (row->second.cause != cause) continue;
    row->second.until = until;
    ends_.set(row->first, until);
  }
}

const ClosedNode* ClosedNodes::find(const std::string& node, const Jobs& to) const {
  const auto row = rows_.find({to, node});
  return row == rows_.end() ? nullptr : &row->second;
}

std::vector<const ClosedNode*> ClosedNodes::closed_to(const Jobs& to) const {
  std::vector<const ClosedNode*> rows;
  for (auto row = rows_.lower_bound({to, ""}); row != rows_.end() && row->second.to == to; ++row) {
    rows.push_back(&row->second);
  }
  return rows;
}

bool ClosedNodes::is_closed(const std::string& node, const JobId& job) const {
  if (rows_.empty()) return false;
  return std::ranges::any_of(std::array{kEveryone, job.its_namespace(), job.peers(), job.itself()},
                             [&](const Jobs& to) { return rows_.contains({to, node}); });
}

std::vector<std::string> ClosedNodes::nodes_closed_to(const JobId& job) const {
  std::set<std::string> nodes;
  for (const Jobs& to : {job.itself(), job.peers(), job.its_namespace()}) {
    for (const ClosedNode* row : closed_to(to)) nodes.insert(row->node);
  }
  return {nodes.begin(), nodes.end()};
}

bool ClosedNodes::turns_away(const JobId& job) const {
  return std::ranges::count(closed_to(job.itself()), Cause::kTurnedAway, &ClosedNode::cause) > 0;
}

}  // namespace slotwarden::health
