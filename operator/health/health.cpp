#include "operator/health/health.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace slotwarden::health {
namespace {

using namespace std::chrono_literals;

constexpr size_t kShortestStreak = 3;
constexpr size_t kLongestStreak = 32;
constexpr double kChanceThatBlames = 0.001;
// Of a pod that is known to run being rejected by a sound node. It makes the shortest streak enough.
constexpr double kChanceOfRejection = 0.05;
constexpr Duration kReviewTime = 10s;
constexpr Duration kFirstBackoff = 60s;
constexpr int kMostDoublings = 5;
constexpr size_t kWorkersForEachBackoff = 10;
// Counted from the latest node that turned the job away, so that it tries them all before it starts over.
constexpr Duration kSearchTime = 20s;
// Once it has found a node, perhaps the only one with its volume, the next task need not search again.
constexpr Duration kRememberedSearchTime = 5min;

bool is_rejection(Reason reason) {
  return reason == Reason::kRejected || reason == Reason::kNodeOutOfMemory;
}

}  // namespace

void Health::set_worker(const std::string& node, bool is_worker) {
  if (is_worker) {
    workers_.insert(node);
  } else {
    workers_.erase(node);
  }
}

bool Health::has_other_worker(const std::string& node) const {
  return workers_.size() > workers_.count(node);
}

void Health::forget_node(const std::string& node, Time now) {
  if (reviews_.find(node)) end_review(node, is_to_blame(node, now), now);
  workers_.erase(node);
  streaks_.erase(node);
  probation_.forget(node);
}

void Health::forget_job(const JobId& job) {
  peers_.erase(job.key());
  if (const auto peers = peers_.find(job.peers()); peers != peers_.end())
    peers->second.excused.erase({job.name, 0});
  closed_.reopen_all(job.key());
}

void Health::job_respecified(const JobId& job) {
  closed_.reschedule(job.key(), Cause::kTurnedAway, kAtOnce);
}

void Health::restore(const std::string& node, const Backoff& backoff) {
  closed_.close({node, kEveryone, backoff.until, Cause::kBackoff, backoff.message});
}

bool Health::admit(const std::string& node, int pods_out, Time now) {
  return !has_other_worker(node) || probation_.admit(node, reviews_.find(node) ? 0 : pods_out, now);
}

void Health::running(const std::string& run, const JobId& job, const std::string& node, Time since,
                     Time now) {
  peers_[job.peers()].scores.note_running(run, node, since);
  if (const auto streak = streaks_.find(node); streak != streaks_.end()) {
    std::erase_if(streak->second.strikes, [](const Strike& each) { return each.is_rejection; });
  }
  did_well(job, now);
}

void Health::abandoned(const std::string& run, const JobId& job) {
  if (const auto peers = peers_.find(job.peers()); peers != peers_.end())
    peers->second.scores.note_ended(run);
}

void Health::ended(EndedAttempt ended, Time now) {
  const queue::Outcome& outcome = ended.outcome;
  peers_[ended.job.peers()].scores.note_ended(ended.run);
  if (outcome.reason == Reason::kFailed || outcome.reason == Reason::kCannotStart) {
    if (!needs_review(ended)) return count(std::move(ended));
    streaks_[outcome.node].under_review.push_back(ended);
    return strike(ended, now);
  }
  findings_.outcomes.push_back(ended);
  if (outcome.reason == Reason::kSucceeded) {
    succeeded(ended, now);
  } else if (outcome.unschedulable) {
    // That is about this job on this node, and no mark against the node.
    const Waiting why{.reason = "Unschedulable",
                      .message = outcome.message,
                      .remedy = "Check the template's claims, host ports and pod affinity."};
    turn_away(ended.job, outcome.node, why, now);
  } else if (is_rejection(outcome.reason)) {
    strike(ended, now);
  }
}

void Health::succeeded(const EndedAttempt& ended, Time now) {
  const std::string& node = ended.outcome.node;
  peers_[ended.job.peers()].scores.add(node, {.succeeded = 1});
  // A task that began before its node was backed off does not clear the node.
  if (closed_.find(node, kEveryone) == nullptr) {
    if (reviews_.find(node)) end_review(node, false, now);
    streaks_.erase(node);
    probation_.pass(node);
  }
  did_well(ended.job, now);
}

// That may settle the reviews of other nodes.
void Health::did_well(const JobId& job, Time now) {
  closed_.reschedule(job.key(), Cause::kTurnedAway, now + kRememberedSearchTime);
  std::set<std::string>& struck = peers_[job.peers()].struck;
  std::erase_if(struck, [&](const std::string& node) { return !reviews_.find(node); });
  for (const std::string& node : struck) {
    if (is_to_blame(node)) end_review(node, true, now);
  }
}

// A failure says nothing about its node if there is no comparing, or if such tasks mostly fail elsewhere too.
bool Health::needs_review(const EndedAttempt& failure) {
  const Peers& peers = peers_[failure.job.peers()];
  const Scores::Score others = peers.scores.elsewhere(failure.outcome.node);
  const bool has_no_peer = failure.job.has_one_task && others.succeeded == 0;
  const bool fails_elsewhere = others.failed >= 2 && others.failed > others.succeeded;
  return has_other_worker(failure.outcome.node) && !has_no_peer && !fails_elsewhere &&
         !peers.excused.contains({failure.job.name, failure.attempt.task});
}

// Only now is it evidence, or two broken nodes would clear each other.
void Health::count(EndedAttempt failure) {
  if (const auto peers = peers_.find(failure.job.peers()); peers != peers_.end()) {
    peers->second.scores.add(failure.outcome.node, {.failed = 1});
  }
  findings_.outcomes.push_back(std::move(failure));
}

void Health::excuse(EndedAttempt failure) {
  if (const auto peers = peers_.find(failure.job.peers()); peers != peers_.end()) {
    peers->second.excused.emplace(failure.job.name, failure.attempt.task);
  }
  failure.outcome.reason = Reason::kRejected;
  failure.outcome.message += " The node fails tasks that have succeeded elsewhere.";
  findings_.outcomes.push_back(std::move(failure));
}

void Health::strike(const EndedAttempt& ended, Time now) {
  const auto& [run, job, attempt, outcome] = ended;
  const std::string& node = outcome.node;
  Streak& streak = streaks_[node];
  if (streak.strikes.size() == kLongestStreak) streak.strikes.erase(streak.strikes.begin());
  streak.strikes.push_back({job, is_rejection(outcome.reason), outcome.usage.run_time.value_or(0s)});
  streak.last_message = outcome.message;
  peers_[job.peers()].struck.insert(node);
  if (!reviews_.find(node)) reviews_.set(node, now + kReviewTime);

  const auto is_backed_off = [&](const std::string& to) {
    const ClosedNode* row = closed_.find(node, to);
    return row != nullptr && row->cause == Cause::kBackoff;
  };
  if (is_backed_off(kEveryone) || is_backed_off(job.peers()) || is_to_blame(node)) {
    return end_review(node, true, now);
  }
  if (streak.strikes.size() < kShortestStreak) return;
  if (is_rejection(outcome.reason)) {
    turn_away(job, node, {.reason = "Rejected", .message = outcome.message}, now);
  } else {
    // The tasks that were bound for the node go elsewhere, and their fate is the evidence.
    close({node, job.key(), *reviews_.find(node), Cause::kUnderReview, outcome.message});
  }
}

// On a sound node. At the last look, tasks that have run far longer elsewhere count as successes.
double Health::chance_of(const Strike& strike, const std::string& node, std::optional<Time> last_look) const {
  const auto peers = peers_.find(strike.job.peers());
  if (peers == peers_.end()) return 1;
  const Scores& scores = peers->second.scores;
  if (strike.is_rejection) return scores.has_run() || !has_other_worker(node) ? kChanceOfRejection : 1;
  auto [succeeded, failed] = scores.elsewhere(node);
  if (last_look)
    succeeded += scores.running_elsewhere(node, *last_look - std::max<Duration>(strike.run_time * 3, 5s));
  return succeeded < 2 ? 1 : (failed + 1.0) / (succeeded + failed + 2.0);
}

bool Health::is_to_blame(const std::string& node, std::optional<Time> last_look) const {
  const std::vector<Strike>& strikes = streaks_.at(node).strikes;
  if (strikes.size() < kShortestStreak) return false;
  double chance = 1;
  for (const Strike& each : strikes) chance *= chance_of(each, node, last_look);
  return chance < kChanceThatBlames;
}

void Health::end_review(const std::string& node, bool to_blame, Time now) {
  reviews_.cancel(node);
  if (to_blame) back_off(node, now);
  if (closed_.find(node, kEveryone) == nullptr) probation_.pass(node);
  for (EndedAttempt& failure : std::exchange(streaks_.at(node).under_review, {})) {
    if (const std::string job = failure.job.key(); closed_.reopen(node, job, Cause::kUnderReview)) {
      findings_.reopened.push_back({node, job});
    }
    to_blame ? excuse(std::move(failure)) : count(std::move(failure));
  }
}

// Work that used to succeed may come to fail everywhere, as when its database goes down.
bool Health::may_close_to_everyone(const std::string& ns) const {
  const auto closed = std::ranges::count(closed_by_, ns, [](const auto& each) { return each.second; });
  return static_cast<size_t>(closed) < std::max<size_t>(1, workers_.size() / kWorkersForEachBackoff);
}

void Health::back_off(const std::string& node, Time now) {
  if (closed_.find(node, kEveryone) != nullptr) return;
  Streak& streak = streaks_.at(node);
  const Strike& last = streak.strikes.back();
  const bool to_everyone = may_close_to_everyone(last.job.ns);
  if (!to_everyone && last.is_rejection) {
    turn_away(last.job, node, {.reason = "Rejected", .message = streak.last_message}, now);
  }

  // With nowhere else to go, tasks only need to be kept from spinning.
  const Duration first = has_other_worker(node) ? kFirstBackoff : 1s;
  const std::string why =
      last.is_rejection
          ? fmt::format("It turned away {} tasks in a row.", streak.strikes.size())
          : fmt::format("It failed {} tasks in a row that succeed elsewhere.", streak.strikes.size());
  ClosedNode row{node, kEveryone, now + first * (1 << std::min(streak.backoffs, kMostDoublings)),
                 Cause::kBackoff, shortened(why + " The last: " + streak.last_message, 1000)};
  if (to_everyone) {
    closed_by_[node] = last.job.ns;
    probation_.restart(node);
    return close(std::move(row));
  }
  for (const EndedAttempt& failure : streak.under_review) {
    row.to = failure.job.peers();
    close(row);
  }
}

void Health::turn_away(const JobId& job, const std::string& node, Waiting why, Time now) {
  close({node, job.key(), now + kSearchTime, Cause::kTurnedAway, why.message});
  closed_.reschedule(job.key(), Cause::kTurnedAway, now + kSearchTime);
  findings_.turned_away.emplace_back(job, std::move(why));
}

void Health::close(ClosedNode row) {
  if (closed_.close(row)) findings_.closed.push_back(std::move(row));
}

// The next back-off is longer. And what the node did before no longer vouches for a job that has since
// failed there, so that one which now fails everywhere runs out of excuses.
void Health::reopened(ClosedNode row) {
  if (row.to == kEveryone) closed_by_.erase(row.node);
  if (const auto streak = streaks_.find(row.node); streak != streaks_.end() && row.cause == Cause::kBackoff) {
    ++streak->second.backoffs;
    for (const Strike& each : streak->second.strikes) {
      if (const auto peers = peers_.find(each.job.peers()); peers != peers_.end()) {
        peers->second.scores.forget(row.node);
      }
    }
  }
  findings_.reopened.push_back(std::move(row));
}

void Health::advance(Time now) {
  for (const std::string& node : reviews_.take_due(now)) end_review(node, is_to_blame(node, now), now);
  for (const std::string& node : probation_.take_due(now)) {
    if (reviews_.find(node)) continue;  // Its end ends the probation too.
    probation_.pass(node);
    if (const auto streak = streaks_.find(node); streak != streaks_.end()) streak->second.strikes.clear();
  }
  for (ClosedNode& row : closed_.reopen_due(now)) reopened(std::move(row));
}

std::optional<Time> Health::next_deadline() const {
  return earliest({reviews_.next(), probation_.next_deadline(), closed_.next_deadline()});
}

}  // namespace slotwarden::health
