#include "operator/jobs/ledger.h"

#include <algorithm>
#include <cmath>

#include "common/base/error.h"
#include "common/base/text.h"
#include "operator/jobs/remedy.h"

namespace slotwarden::jobs {
namespace {

// Below the schema's bounds on these lists.
constexpr size_t kMostHolds = 100;
constexpr size_t kMostFailureCodes = 300;
constexpr size_t kMostSizes = 64;
// So many tasks that cannot start, with none that could, condemn the rest.
constexpr int32_t kHopelessStarts = 10;

std::string digest_of(const JobSpec& spec) {
  return fmt::format("{:016x}",
                     stable_hash(fmt::format("{} {} {}", spec.cpus.value, spec.memory.value, spec.pod.json)));
}

void add_usage(JobUsage& usage, const AttemptUsage& attempt) {
  if (!attempt.run_time) return;
  ++usage.tasks;
  usage.run_time += *attempt.run_time;
  usage.peak_memory = std::max(usage.peak_memory, attempt.peak_memory);
  if (attempt.cpu_time) usage.cpu_time = usage.cpu_time.value_or(Duration{}) + *attempt.cpu_time;
  if (!attempt.cpu_time) usage.unmetered_time += *attempt.run_time;
}

}  // namespace

Ledger::Ledger(JobSpec spec, const JobStatus& stored, int32_t most_stopped, const ObjectMeta& job)
    : spec_(std::move(spec)),
      digest_(digest_of(spec_)),
      release_command_(release_command(job)),
      most_stopped_(most_stopped),
      succeeded_(stored.succeeded_tasks),
      holds_(stored.holds),
      failures_(stored.failures),
      grown_(stored.grown),
      usage_(stored.usage),
      requeued_(stored.requeued),
      last_requeue_(stored.last_requeue) {
  // That hold follows from spec.hold, and is stored only to be read by people.
  std::erase_if(holds_, [](const Hold& hold) { return hold.reason == Reason::kHeldByUser; });
  for (const Retry& retry : stored.retries) {
    retry.tasks.for_each(
        [&](TaskIndex index) { tried_[index] = {retry.attempts, retry.failures, retry.memory}; });
  }
  IndexSet idle = IndexSet::first(spec_.count);
  idle.erase(succeeded_);
  for (const Hold& hold : holds_) idle.erase(hold.tasks);
  for (const Failure& failure : failures_) idle.erase(failure.tasks);
  make_idle(idle);
}

void Ledger::respec(JobSpec spec) {
  spec_ = std::move(spec);
  digest_ = digest_of(spec_);
}

Ledger::Tried Ledger::tried(TaskIndex index) const {
  const auto found = tried_.find(index);
  return found == tried_.end() ? Tried{} : found->second;
}

int32_t Ledger::held() const {
  int32_t count = 0;
  for (const Hold& hold : holds_) count += hold.tasks.size();
  return count;
}

int32_t Ledger::failed() const {
  int32_t count = 0;
  for (const Failure& failure : failures_) count += failure.tasks.size();
  return count;
}

bool Ledger::is_stopped() const {
  return held() + failed() >= most_stopped_;
}

bool Ledger::is_finished() const {
  const int32_t lost = failed();
  return running_ == 0 && (succeeded_.size() + lost >= spec_.count || lost >= most_stopped_);
}

void Ledger::make_idle(const IndexSet& tasks) {
  IndexSet usual = tasks;
  for (const IndexSet::Range range : tasks.ranges()) {
    for (auto each = tried_.lower_bound(range.first); each != tried_.end() && each->first <= range.last;
         ++each) {
      if (each->second.memory == Bytes{}) continue;
      usual.erase(each->first);
      idle_[each->second.memory].insert(each->first);
    }
  }
  if (!usual.empty()) idle_[Bytes{}].insert(usual);
}

void Ledger::take_idle(Bytes key, TaskIndex index) {
  const auto queue = idle_.find(key);
  queue->second.erase(index);
  if (queue->second.empty()) idle_.erase(queue);
  ++running_;
}

// The largest size that most of the succeeded tasks needed. One task alone may be an outlier.
Bytes Ledger::usual_size() const {
  const int32_t succeeded = succeeded_.size();
  int32_t at_least = 0;
  for (const GrownSize& size : grown_) {
    at_least += size.tasks;
    if (spec_.retry_memory && at_least >= 2 && at_least * 2 > succeeded) {
      return std::max(spec_.memory, std::min(size.memory, spec_.retry_memory->max));
    }
  }
  return spec_.memory;
}

std::optional<Bytes> Ledger::size_after(Bytes exceeded) const {
  if (spec_.memory > exceeded) return spec_.memory;
  if (!spec_.retry_memory || spec_.retry_memory->max <= exceeded) return std::nullopt;
  const double mebibytes = static_cast<double>(exceeded.value) / static_cast<double>(kMiB.value);
  return std::min(kMiB * std::llround(std::ceil(mebibytes * spec_.retry_memory->factor - 1e-6)),
                  spec_.retry_memory->max);
}

std::vector<Ledger::Queue> Ledger::queues() const {
  if (spec_.hold || is_stopped()) return {};
  std::vector<Queue> queues;
  const Bytes usual = usual_size();
  const Bytes most = spec_.retry_memory ? std::max(spec_.memory, spec_.retry_memory->max) : spec_.memory;
  for (auto queue = idle_.rbegin(); queue != idle_.rend(); ++queue) {
    queues.push_back({queue->first, std::clamp(queue->first, usual, most), queue->second.size()});
  }
  return queues;
}

Ledger::Start Ledger::start(Bytes key) {
  const TaskIndex index = idle_.at(key).lowest();
  take_idle(key, index);
  return {index, tried(index).attempts};
}

bool Ledger::adopt(Start attempt) {
  const Tried before = tried(attempt.index);
  const auto queue = idle_.find(before.memory);
  if (attempt.attempt != before.attempts || queue == idle_.end() || !queue->second.contains(attempt.index)) {
    return false;
  }
  take_idle(before.memory, attempt.index);
  return true;
}

void Ledger::unstart(TaskIndex index) {
  --running_;
  idle_[tried(index).memory].insert(index);
}

Ledger::Fate Ledger::record(TaskIndex index, const Outcome& outcome) {
  --running_;
  ++tried_[index].attempts;
  const std::string what = fmt::format("Task {} on node {}: {}", index, outcome.node, outcome.message);
  if (outcome.reason == Reason::kSucceeded) {
    record_size(index, outcome);
    succeeded_.insert(index);
    finish(index, outcome);
    return Fate::kSucceeded;
  }
  if (is_blameless(outcome.reason)) {
    if (outcome.reason != Reason::kHeldByUser) {
      ++requeued_;
      last_requeue_ = fmt::format("{}. {}", to_string(outcome.reason), what);
    }
    unsaved_.insert(index);
    return Fate::kRequeued;
  }
  if (outcome.reason != Reason::kFailed) return record_hold(index, outcome, what);
  if (tried_[index].failures < spec_.retry_failures) {
    ++tried_[index].failures;
    unsaved_.insert(index);
    return Fate::kRetried;
  }
  const auto same = std::ranges::find(failures_, outcome.exit_code, &Failure::exit_code);
  const bool add = same == failures_.end() && failures_.size() < kMostFailureCodes;
  Failure& failure = add ? failures_.emplace_back(Failure{.exit_code = outcome.exit_code})
                         : *std::min(same, failures_.end() - 1);
  failure.tasks.insert(index);
  failure.message = shortened(what, 800);
  finish(index, outcome);
  return Fate::kFailed;
}

void Ledger::finish(TaskIndex index, const Outcome& outcome) {
  add_usage(usage_, outcome.usage);
  tried_.erase(index);
}

void Ledger::record_size(TaskIndex index, const Outcome& outcome) {
  const Bytes grown_to = tried(index).memory;
  const Bytes size = std::min(outcome.memory, std::max(grown_to, usual_size()));
  if (size <= spec_.memory) return;
  // A task that merely started large counts as needing it, unless it was watched for long enough to say no.
  if (grown_to == Bytes{} && outcome.usage.peak_memory && *outcome.usage.peak_memory < spec_.memory * 4 / 5 &&
      outcome.usage.run_time >= std::chrono::seconds(10)) {
    return;
  }
  auto place = std::ranges::lower_bound(grown_, size, std::greater(), &GrownSize::memory);
  if (place == grown_.end() || place->memory != size) {
    if (grown_.size() == kMostSizes) return;
    place = grown_.insert(place, {size, 0});
  }
  ++place->tasks;
}

Hold& Ledger::hold_for(const Hold& cause) {
  const bool full = holds_.size() >= kMostHolds;
  const auto same = std::ranges::find_if(holds_, [&](const Hold& hold) {
    return hold.reason == cause.reason && hold.code == cause.code &&
           (full || (hold.limit == cause.limit && hold.policy == cause.policy));
  });
  Hold& hold = same == holds_.end() ? holds_.emplace_back(cause) : *same;
  hold.message = cause.message;
  return hold;
}

Ledger::Fate Ledger::record_hold(TaskIndex index, const Outcome& outcome, const std::string& what) {
  Hold cause{.reason = outcome.reason,
             .code = outcome.code,
             .subcode = outcome.reason == Reason::kMemoryLimitExceeded ? kSubcodeMemory : 0,
             .limit = outcome.limit,
             .policy = outcome.policy};
  if (cause.policy.empty() && is_raised(cause, {})) {
    cause.tasks.insert(index);
    release(cause);
    return Fate::kRetried;
  }
  cause.message = what + " " + remedy_for(outcome, spec_, release_command_);
  Hold& hold = hold_for(cause);
  hold.tasks.insert(index);
  if (hold.reason == Reason::kCannotStart && hold.tasks.size() >= kHopelessStarts && !has_started_ &&
      succeeded_.empty() && failures_.empty()) {
    for (const auto& [key, tasks] : std::exchange(idle_, {})) hold.tasks.insert(tasks);
  }
  return Fate::kHeld;
}

void Ledger::hold_idle(const std::string& message) {
  if (idle_.empty()) return;
  Hold& hold = hold_for(
      {.reason = Reason::kCannotStart,
       .code = kCodeCannotCreateProcess,
       .message = message + " " + remedy_for({.reason = Reason::kCannotStart}, spec_, release_command_),
       .limit = digest_});
  for (const auto& [key, tasks] : std::exchange(idle_, {})) hold.tasks.insert(tasks);
}

bool Ledger::is_raised(const Hold& hold, const std::vector<SlotPolicy>& policies) const {
  if (hold.limit.empty()) return false;
  try {
    if (hold.reason == Reason::kCannotStart) return hold.limit != digest_;
    if (hold.reason == Reason::kMemoryLimitExceeded) return size_after(parse_bytes(hold.limit)).has_value();
    if (hold.code == kCodeJobDuration)
      return !spec_.max_runtime || *spec_.max_runtime > parse_duration(hold.limit);
    if (hold.policy.empty()) return false;
    const auto policy =
        std::ranges::find(policies, hold.policy, [](const SlotPolicy& each) { return each.meta.name; });
    if (policy == policies.end()) return true;
    const PolicySpec& limits = policy->spec;
    return hold.reason == Reason::kRuntimeExceeded
               ? !limits.max_runtime || *limits.max_runtime > parse_duration(hold.limit)
               : !limits.max_processes || *limits.max_processes > parse_count(hold.limit);
  } catch (const Error&) {
    return false;  // Someone has edited the limit. A release by hand still works.
  }
}

void Ledger::release(const Hold& hold) {
  if (hold.reason == Reason::kMemoryLimitExceeded && is_raised(hold, {})) {
    const Bytes size = *size_after(parse_bytes(hold.limit));
    hold.tasks.for_each(
        [&](TaskIndex index) { tried_[index].memory = size > spec_.memory ? size : Bytes{}; });
  }
  unsaved_.insert(hold.tasks);
}

bool Ledger::release_raised(const std::vector<SlotPolicy>& policies) {
  const size_t before = holds_.size();
  for (Hold& hold : std::exchange(holds_, {})) {
    if (is_raised(hold, policies)) {
      release(hold);
    } else {
      holds_.push_back(std::move(hold));
    }
  }
  return holds_.size() != before;
}

void Ledger::release_all() {
  for (const Hold& hold : std::exchange(holds_, {})) release(hold);
}

void Ledger::begin_save() {
  saving_.insert(std::exchange(unsaved_, {}));
}

void Ledger::end_save() {
  make_idle(std::exchange(saving_, {}));
}

JobStatus Ledger::status() const {
  JobStatus status{.running = running_,
                   .held = held(),
                   .succeeded = succeeded_.size(),
                   .failed = failed(),
                   .requeued = requeued_,
                   .last_requeue = last_requeue_,
                   .succeeded_tasks = succeeded_,
                   .holds = holds_,
                   .failures = failures_,
                   .grown = grown_,
                   .usage = usage_};
  status.idle = spec_.count - status.running - status.held - status.succeeded - status.failed;
  if (spec_.hold && status.idle > 0 && !is_finished()) {
    Hold& hold =
        status.holds.emplace_back(Hold{unsaved_, Reason::kHeldByUser, kCodeUserRequest, 0,
                                       "spec.hold is set. Clear it, or run " + release_command_ + "."});
    hold.tasks.insert(saving_);
    for (const auto& [key, tasks] : idle_) hold.tasks.insert(tasks);
    status.held += std::exchange(status.idle, 0);
  }
  std::map<std::tuple<int, int, Bytes>, IndexSet> alike;
  for (const auto& [index, past] : tried_) alike[{past.attempts, past.failures, past.memory}].insert(index);
  for (auto& [past, tasks] : alike) {
    status.retries.push_back({std::move(tasks), std::get<0>(past), std::get<1>(past), std::get<2>(past)});
  }
  return status;
}

}  // namespace slotwarden::jobs
