// Properties of the two pure functions: slot and policy to settings, and evidence to verdict.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "shim/cgroup/parse.h"
#include "shim/slot/codec.h"
#include "shim/slot/judge.h"
#include "shim/slot/settings.h"

namespace slotwarden::slot {
namespace {

// Every order of magnitude from `least` to 2^bits, whatever RapidCheck's present size.
int64_t any_size(int64_t least, int bits) {
  const auto pick = [](int64_t end) { return *rc::gen::resize(100, rc::gen::inRange<int64_t>(0, end)); };
  return least + pick(int64_t{2} << pick(bits));
}

bool any_flag() {
  return any_size(0, 8) % 2 == 1;
}

template <class T>
std::optional<T> perhaps(T value) {
  return any_flag() ? std::optional(value) : std::nullopt;
}

std::optional<Bytes> any_memory() {
  return perhaps(Bytes{any_size(kMiB.value, 48)});
}

std::optional<MilliCpu> any_cpus() {
  return perhaps(MilliCpu{any_size(1, 48)});
}

Request any_request() {
  return {any_memory(), any_cpus(), any_flag()};
}

RuntimeLimits any_runtime() {
  return {any_flag(), any_memory(), any_cpus(), any_cpus(), perhaps(any_size(1, 30))};
}

Policy any_policy() {
  Policy policy{.max_memory = any_memory(),
                .max_cpus = any_cpus(),
                .memory_reserve = {any_size(0, 40)},
                .cap_cpu = any_flag(),
                .swap = any_flag(),
                .max_processes = perhaps(any_size(1, 30)),
                .max_runtime = perhaps(std::chrono::seconds(any_size(1, 30)))};
  if (any_flag()) policy.rlimits["core"] = any_flag() ? kUnlimited : any_size(0, 40);
  return policy;
}

SlotRecord any_record() {
  return {.limits = settings_for(any_request(), any_runtime(), any_policy()).limits};
}

Evidence any_evidence() {
  const auto any_use = [] { return perhaps(cgroup::MemoryUse{{any_size(0, 34)}, {any_size(0, 34)}}); };
  const int64_t kills = any_flag() ? any_size(1, 3) : 0;
  return {.oom_kills = kills,
          .limit_kills = any_flag()   ? kills
                         : any_flag() ? kills / 2
                                      : 0,
          .refused_forks = any_flag() ? any_size(1, 8) : 0,
          .killed_process = kills > 0 && any_flag() ? "python3 (pid 7)" : "",
          .use_at_kill = kills > 0 ? any_use() : std::nullopt,
          .peak = any_use(),
          .cpu_time = perhaps(std::chrono::microseconds(any_size(0, 40))),
          .cause = perhaps(Cause{any_flag() ? Cause::Kind::kEvicted : Cause::Kind::kRuntimeExceeded, "Why."}),
          .ended = perhaps(Uptime(any_size(0, 30)))};
}

// Absent means no limit.
template <class T>
bool no_looser(std::optional<T> limit, std::optional<T> bound) {
  return !bound || (limit && *limit <= *bound);
}

void holds(void (*property)()) {
  EXPECT_TRUE(rc::check(property));
}

TEST(SettingsProperty, MemoryAndProcessesAreExactlyTheTightestLimitGiven) {
  holds([] {
    const auto [request, runtime, policy] = std::tuple{any_request(), any_runtime(), any_policy()};
    const cgroup::Limits limits = settings_for(request, runtime, policy).limits;
    for (const auto& bound : {request.memory, runtime.memory, policy.max_memory})
      RC_ASSERT(no_looser(limits.memory, bound));
    RC_ASSERT(limits.memory == request.memory || limits.memory == runtime.memory ||
              limits.memory == policy.max_memory);
    RC_ASSERT(no_looser(limits.processes, runtime.processes) &&
              no_looser(limits.processes, policy.max_processes));
    RC_ASSERT(limits.processes == runtime.processes || limits.processes == policy.max_processes);
  });
}

TEST(SettingsProperty, NoAnnotationOfAPodLoosensAnything) {
  holds([] {
    auto [runtime, policy] = std::tuple{any_runtime(), any_policy()};
    runtime.in_pod = true;
    const Settings plain = settings_for({}, runtime, policy);
    const Settings asked = settings_for(any_request(), runtime, policy);
    RC_ASSERT(no_looser(asked.limits.memory, plain.limits.memory));
    RC_ASSERT(no_looser(asked.limits.cpu_cap, plain.limits.cpu_cap));
    RC_ASSERT(asked.limits.processes == plain.limits.processes && asked.rlimits == plain.rlimits);
    RC_ASSERT(asked.limits.forbid_swap == !policy.swap);
  });
}

TEST(SettingsProperty, CpuIsCappedUnderCapAloneAndNeverPastTheLargestSlot) {
  holds([] {
    const auto [runtime, policy] = std::tuple{any_runtime(), any_policy()};
    const cgroup::Limits limits = settings_for(any_request(), runtime, policy).limits;
    RC_ASSERT(limits.cpu_cap.has_value() == policy.cap_cpu);
    RC_ASSERT(!policy.cap_cpu ||
              (no_looser(limits.cpu_cap, policy.max_cpus) && no_looser(limits.cpu_cap, runtime.cpu_cap)));
    RC_ASSERT(!limits.cpu_share || no_looser(limits.cpu_share, policy.max_cpus));
  });
}

TEST(SettingsProperty, EveryWriteIsOneThatTheKernelTakes) {
  holds([] {
    const cgroup::Limits limits = any_record().limits;
    const int64_t memory = limits.memory.value_or(Bytes{}).value;
    const std::map<std::string, std::pair<int64_t, int64_t>> ranges{
        {"memory.max", {memory - ::getpagesize() + 1, memory}},
        {"memory.limit_in_bytes", {memory - ::getpagesize() + 1, memory}},
        {"memory.memsw.limit_in_bytes", {memory - ::getpagesize() + 1, memory}},
        {"memory.swap.max", {0, 0}},
        {"memory.swappiness", {0, 0}},
        {"memory.oom.group", {limits.kill_together, limits.kill_together}},
        {"cpu.weight", {1, 10'000}},
        {"cpu.shares", {2, 262'144}},
        {"cpu.max", {1000, (int64_t{1} << 44) - 1}},
        {"cpu.cfs_quota_us", {1000, (int64_t{1} << 44) - 1}},
        {"cpu.cfs_period_us", {1000, 1'000'000}},
        {"pids.max", {1, 4 << 20}}};
    for (const auto& write :
         cgroup::writes_for(any_flag() ? cgroup::Version::kV1 : cgroup::Version::kV2, limits)) {
      const int64_t value = std::stoll(write.value);
      RC_ASSERT(value >= ranges.at(write.file).first && value <= ranges.at(write.file).second);
    }
  });
}

TEST(VerdictProperty, ATaskIsBlamedForMemoryExactlyWhenItsOwnLimitEndedIt) {
  holds([] {
    const auto [record, evidence] = std::tuple{any_record(), any_evidence()};
    const int exit_code = any_flag() ? 0 : 137;
    const bool blamed = outcome_of(judge(record, evidence), exit_code) == Reason::kMemoryLimitExceeded;
    if (evidence.limit_kills == 0 || record.limits.kill_together) {
      RC_ASSERT(blamed == (evidence.limit_kills > 0));
    } else if (exit_code == 0) {
      RC_ASSERT_FALSE(blamed);
    }
  });
}

TEST(VerdictProperty, AKillByAnotherIsNeverTheTasksFailure) {
  holds([] {
    Evidence evidence = any_evidence();
    const SlotRecord record = any_record();
    // Only a pilot outlives a kill by its own limit.
    if (record.limits.kill_together) evidence.limit_kills = 0;
    evidence.oom_kills = evidence.limit_kills + 1;
    evidence.cause.reset();
    RC_ASSERT(outcome_of(judge(record, evidence), 137) == Reason::kNodeOutOfMemory);
    RC_ASSERT(outcome_of(judge(record, evidence), 0) ==
              (record.limits.kill_together ? Reason::kNodeOutOfMemory : Reason::kSucceeded));
  });
}

TEST(VerdictProperty, WithoutAKillOrACauseTheExitCodeDecides) {
  holds([] {
    const SlotRecord record = any_record();
    const Evidence evidence{.refused_forks = any_evidence().refused_forks, .peak = any_evidence().peak};
    const bool hit_limit = evidence.refused_forks > 0 && record.limits.processes;
    RC_ASSERT(outcome_of(judge(record, evidence), 0) == Reason::kSucceeded);
    RC_ASSERT(outcome_of(judge(record, evidence), 137) ==
              (hit_limit ? Reason::kProcessLimitExceeded : Reason::kFailed));
  });
}

TEST(VerdictProperty, EveryFigureWasMeasuredAndEveryReasonHasAMessage) {
  holds([] {
    const Evidence evidence = any_evidence();
    const Verdict verdict = judge(any_record(), evidence);
    const auto is_peak = [&](const auto& use) { return use && use->total() == verdict.peak_memory; };
    const auto is_shared = [&](const auto& use) { return use && use->shared == verdict.shared_memory; };
    RC_ASSERT(!verdict.peak_memory || is_peak(evidence.peak) || is_peak(evidence.use_at_kill));
    RC_ASSERT(!verdict.shared_memory || is_shared(evidence.peak) || is_shared(evidence.use_at_kill));
    RC_ASSERT(verdict.cpu_time.has_value() == evidence.cpu_time.has_value());
    RC_ASSERT(verdict.run_time.has_value() == evidence.ended.has_value());
    RC_ASSERT(verdict.reason == Reason::kExited || !verdict.message.empty());
    RC_ASSERT(find_verdict(encode_verdict(verdict)) == verdict);
  });
}

TEST(EvidenceProperty, ASecondViewLosesNothingAndHearingItTwiceAddsNothing) {
  holds([] {
    const auto [first, second] = std::tuple{any_evidence(), any_evidence()};
    const Evidence both = merged(first, second);
    RC_ASSERT(both.limit_kills == std::max(first.limit_kills, second.limit_kills));
    RC_ASSERT(both.limit_kills <= both.oom_kills);
    RC_ASSERT(!first.cause || both.cause == first.cause);
    RC_ASSERT(merged(both, second) == both);
  });
}

TEST(EvidenceProperty, WhatIsSavedIsReadBack) {
  holds([] {
    const auto [policy, record, evidence] = std::tuple{any_policy(), any_record(), any_evidence()};
    RC_ASSERT(from_text<Policy>(to_text(policy), "policy") == policy);
    RC_ASSERT(from_text<SlotRecord>(to_text(record), "record") == record);
    RC_ASSERT(from_text<Evidence>(to_text(evidence), "evidence") == evidence);
  });
}

}  // namespace
}  // namespace slotwarden::slot
