#include "operator/jobs/triage.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace slotwarden::jobs {
namespace {

using namespace std::chrono_literals;

constexpr int kPodsOnProbation = 6;
constexpr auto kProbation = 5s;
constexpr auto kReview = 10s;
constexpr Duration kFirstBackoff = 60s;
constexpr int kMostRefusals = 3;
constexpr size_t kShortestStreak = 3;
constexpr size_t kLongestStreak = 32;
constexpr double kChanceThatConvicts = 0.001;
constexpr int64_t kMostSuspects = 3;
constexpr int kNodesForEachClosed = 10;
constexpr int kMostRemembered = 10'000;

Duration doubled(Duration first, int times) {
  return first * (1 << std::min(times, 5));
}

}  // namespace

void Triage::review(const std::string& attempt, const Job& job, TaskIndex index, Outcome outcome) {
  const std::string node = outcome.node;
  const std::string record = job.work();
  const Reason reason = outcome.reason;
  if ((reason == Reason::kFailed || reason == Reason::kCannotStart) && context_.pool.has_alternative(node)) {
    return suspect({attempt, job.meta.ns, job.meta.key(), fmt::format("{}/{}", job.meta.uid, index), record,
                    std::move(outcome)});
  }
  listener_.settled(attempt, outcome);
  if (reason == Reason::kSucceeded) succeeded(job, node);
  if (reason == Reason::kRejected || reason == Reason::kNodeOutOfMemory) refused(job, outcome);
}

void Triage::started(const Job& job, const std::string& node) {
  nodes_[node].refusals = 0;
  welcomed(job);
}

// The work runs somewhere, so the nodes that kept turning it away are at fault.
void Triage::welcomed(const Job& job) {
  Record& work = records_[job.work()];
  work.has_run = true;
  for (const auto& [node, why] : std::exchange(work.turned_away, {})) {
    if (nodes_[node].refusals >= kMostRefusals) back_off(node, job.meta.ns, why);
  }
}

bool Triage::admit(const std::string& node) {
  NodeState& state = nodes_[node];
  if (state.trusted || !context_.pool.has_alternative(node)) return true;
  if (state.admitted >= (state.backoffs == 0 ? kPodsOnProbation : 1)) return false;
  if (state.admitted++ > 0) return true;
  state.probation = context_.loop.after(kProbation, [this, node, &state] {
    if (open_cases_.contains(node)) return;  // Closing the case ends the probation.
    state.trusted = true;
    state.streak.clear();
    listener_.decided(node);
  });
  return true;
}

void Triage::succeeded(const Job& job, const std::string& node) {
  Record& work = records_[job.work()];
  if (work.all.good + work.all.bad > kMostRemembered) work = {};
  ++work.all.good;
  ++work.by_node[node].good;

  if (open_cases_.contains(node)) close_case(node, false);
  // A task that began before its node was closed does not clear the node.
  if (!context_.pool.is_backed_off(node)) {
    const bool was_trusted = std::exchange(nodes_[node], {.trusted = true}).trusted;
    if (!was_trusted) listener_.decided(node);
  }
  welcomed(job);
  for (const std::string& other : std::set(open_cases_)) {
    if (is_guilty(other, false)) close_case(other, true);
  }
}

void Triage::refused(const Job& job, const Outcome& outcome) {
  const int refusals = ++nodes_[outcome.node].refusals;
  if (refusals < kMostRefusals) return;
  const std::string why =
      fmt::format("It turned away {} tasks in a row. The last: {}", refusals, outcome.message);
  Record& work = records_[job.work()];
  const bool telling = work.has_run || !context_.pool.has_alternative(outcome.node);
  if (telling && back_off(outcome.node, job.meta.ns, why)) return;
  // Every node may turn this job away, and it must not close them all for everybody.
  work.turned_away[outcome.node] = why;
  listener_.unwelcome(job.meta.key(), outcome);
}

Triage::Tally Triage::elsewhere(const std::string& record, const std::string& node) {
  const auto work = records_.find(record);
  if (work == records_.end()) return {};
  const Tally here = work->second.by_node[node];
  return {work->second.all.good - here.good, work->second.all.bad - here.bad};
}

Triage::Doubts Triage::doubts_elsewhere(const std::string& record, const std::string& node, size_t streak) {
  Doubts doubts;
  for (const std::string& other : open_cases_) {
    if (other == node || nodes_[other].streak.size() < streak) continue;
    const auto there = std::ranges::count_if(nodes_[other].streak, [&](const Suspect& each) {
      return !each.attempt.empty() && each.record == record;
    });
    doubts.failures += static_cast<int>(there);
    doubts.nodes += there > 0 ? 1 : 0;
  }
  return doubts;
}

// Failures that are still under review tell only if they are on many nodes, or two broken ones would clear
// each other.
bool Triage::fails_elsewhere(const std::string& record, const std::string& node) {
  const Tally others = elsewhere(record, node);
  if (others.bad < 2 || others.bad <= others.good) return false;
  const Doubts doubts = doubts_elsewhere(record, node, 1);
  return others.bad - doubts.failures >= 2 ||
         doubts.nodes >= std::min(kMostSuspects, context_.pool.workers() - 1);
}

void Triage::suspect(Suspect suspect) {
  const std::string node = suspect.outcome.node;
  Record& work = records_[suspect.record];
  ++work.all.bad;
  ++work.by_node[node].bad;

  // Work that mostly fails on other nodes too says nothing about this one, and neither does a lone task.
  const bool no_peers = suspect.record.ends_with('/') && elsewhere(suspect.record, node).good == 0;
  if (work.pardoned.contains(suspect.task) || no_peers || fails_elsewhere(suspect.record, node)) {
    return listener_.settled(suspect.attempt, suspect.outcome);
  }

  const bool convicted = context_.pool.is_backed_off(node) || is_shunned(suspect.record, node);
  NodeState& state = nodes_[node];
  state.streak.push_back(std::move(suspect));
  if (open_cases_.insert(node).second) {
    state.deadline = context_.loop.after(kReview, [this, node] { close_case(node, is_guilty(node, true)); });
  }
  if (convicted || is_guilty(node, false)) return close_case(node, true);
  if (state.streak.size() >= kShortestStreak) {
    // The tasks that were bound for it go elsewhere, and their fate is the evidence.
    context_.pool.suspend(node, true);
    listener_.decided(node);
  }
}

bool Triage::is_guilty(const std::string& node, bool count_running) {
  const std::vector<Suspect>& streak = nodes_[node].streak;
  if (streak.size() < kShortestStreak) return false;
  double chance = 1;
  for (const Suspect& each : std::span(streak).last(std::min(streak.size(), kLongestStreak))) {
    Tally others = elsewhere(each.record, node);
    if (count_running) {
      // This is the last look, and a node that fails as badly must not be the excuse.
      others.bad = std::max(0, others.bad - doubts_elsewhere(each.record, node, kShortestStreak).failures);
      const Duration far_longer = std::max<Duration>(each.outcome.usage.run_time.value_or(0s) * 3, 5s);
      others.good += listener_.running_elsewhere(each.job, node, far_longer);
    }
    if (others.good >= 2) chance *= (others.bad + 1.0) / (others.good + others.bad + 2.0);
  }
  return chance < kChanceThatConvicts;
}

void Triage::close_case(const std::string& node, bool guilty) {
  NodeState& state = nodes_[node];
  state.deadline.cancel();
  open_cases_.erase(node);
  const bool closed =
      guilty && back_off(node, state.streak.back().ns,
                         fmt::format("It failed {} tasks in a row that succeed elsewhere. The last: {}",
                                     state.streak.size(), state.streak.back().outcome.message));
  state.trusted = state.trusted || !closed;
  for (Suspect& each : state.streak) {
    if (each.attempt.empty()) continue;
    Outcome outcome = each.outcome;
    if (const auto work = records_.find(each.record); guilty && work != records_.end()) {
      work->second.pardoned.insert(each.task);
      --work->second.all.bad;
      --work->second.by_node[node].bad;
      outcome.reason = Reason::kRejected;
      outcome.message += " The node fails tasks that have succeeded elsewhere.";
      if (!closed) shun(each.record, node);
    }
    listener_.settled(std::exchange(each.attempt, {}), outcome);
  }
  if (guilty && !closed) state.streak.clear();
  if (state.streak.size() > kLongestStreak)
    state.streak.erase(state.streak.begin(), state.streak.end() - kLongestStreak);
  context_.pool.suspend(node, false);
  listener_.decided(node);
}

bool Triage::is_shunned(const std::string& record, const std::string& node) const {
  const auto shun = shuns_.find({record, node});
  return shun != shuns_.end() && shun->second.in_force;
}

// A back-off for this work alone.
void Triage::shun(const std::string& record, const std::string& node) {
  Shun& state = shuns_[{record, node}];
  if (std::exchange(state.in_force, true)) return;
  state.end = context_.loop.after(doubled(kFirstBackoff, state.times++), [this, record, node, &state] {
    state.in_force = false;
    listener_.shunned(record, node, false);
  });
  listener_.shunned(record, node, true);
  // Withdraws the tasks that are bound for it. Closing the case opens it again.
  context_.pool.suspend(node, true);
  listener_.decided(node);
}

void Triage::forget_job(const Job& job) {
  const std::string& uid = job.meta.uid;
  records_.erase(uid);
  for (auto shun = shuns_.lower_bound({uid, ""}); shun != shuns_.end() && shun->first.first == uid;) {
    if (shun->second.in_force) listener_.shunned(uid, shun->first.second, false);
    shun = shuns_.erase(shun);
  }
}

// Work that used to succeed may come to fail everywhere, as when its database goes down. So one namespace's
// tasks close only so many nodes at a time. Returns whether the node is closed.
bool Triage::back_off(const std::string& node, const std::string& accuser, const std::string& why) {
  if (context_.pool.is_backed_off(node)) return true;
  const auto accused = std::ranges::count_if(nodes_, [&](const auto& other) {
    return other.second.accuser == accuser && context_.pool.is_backed_off(other.first);
  });
  if (accused >= std::max<int64_t>(1, context_.pool.workers() / kNodesForEachClosed)) return false;
  NodeState& state = nodes_[node];
  state.accuser = accuser;
  const auto now = runtime::Clock::now();
  if (now - std::exchange(state.last_backoff, now) > 1h) state.backoffs = 0;
  // With nowhere else to go, tasks only need to be kept from spinning.
  const Duration first = context_.pool.has_alternative(node) ? kFirstBackoff : 1s;
  context_.pool.back_off(node, doubled(first, state.backoffs++), why);
  context_.events.record({"v1", "Node", "", node, node}, kube::EventType::kWarning, "SlotBackoff", why);
  context_.metrics.counter("slotwarden_node_backoffs_total", "Times that a node was backed off.").add();
  state.trusted = false;
  state.admitted = 0;
  state.probation.cancel();
  listener_.decided(node);
  return true;
}

}  // namespace slotwarden::jobs
