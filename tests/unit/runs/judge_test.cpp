#include <gmock/gmock.h>

#include "operator/runs/supervision.h"

namespace slotwarden::runs {
namespace {

using namespace std::chrono_literals;
using queue::Outcome;
using testing::HasSubstr;
using State = ContainerStatus::State;

const Time kCreated{1000s};

Pod pod_with(ContainerStatus container, PodPhase phase) {
  container.role = ContainerStatus::Role::kTask;
  return {.meta = {.generation = 1, .created = kCreated},
          .node = "n1",
          .phase = phase,
          .slot_memory = kMiB * 64,
          .task = TaskPod{.containers = {container}}};
}

Pod exited(int code, const std::optional<Verdict>& verdict = Verdict{}, const std::string& reason = "") {
  return pod_with({.state = State::kTerminated,
                   .reason = reason,
                   .message = verdict ? encode_verdict(*verdict) : "",
                   .exit_code = code,
                   .started = kCreated,
                   .finished = kCreated + 10s},
                  code == 0 ? PodPhase::kSucceeded : PodPhase::kFailed);
}

Outcome judged(const Pod& pod) {
  return judge(pod, JobSpec{}, nullptr);
}

TEST(Judge, TheHooksWordOnMemoryOutweighsTheExitCodeAndTheRuntime) {
  EXPECT_EQ(judged(exited(0, Verdict{.reason = Reason::kMemoryLimitExceeded})).reason,
            Reason::kMemoryLimitExceeded);
  EXPECT_EQ(judged(exited(137)).reason, Reason::kFailed);
  EXPECT_EQ(judged(exited(137, Verdict{.reason = Reason::kNodeOutOfMemory}, "OOMKilled")).reason,
            Reason::kNodeOutOfMemory);
}

TEST(Judge, WithoutAVerdictAKillForMemoryIsHeldAndNoFigureIsInvented) {
  const Outcome outcome = judged(exited(0, std::nullopt, "OOMKilled"));
  EXPECT_EQ(outcome.reason, Reason::kMemoryLimitExceeded);
  EXPECT_FALSE(outcome.usage.peak_memory);
}

TEST(Judge, ASidecarThatOutgrewTheSlotHoldsTheTaskEvenAfterItsRestart) {
  Pod pod = exited(0);
  pod.task->containers.push_back(
      {.name = "cache", .previous = {{encode_verdict({.reason = Reason::kMemoryLimitExceeded})}}});
  EXPECT_EQ(judged(pod).reason, Reason::kMemoryLimitExceeded);
  EXPECT_THAT(judged(pod).message, HasSubstr("cache"));
}

TEST(Judge, AnExitCountsOnlyIfItCameBeforeTheDeletion) {
  Pod pod = exited(0);
  pod.meta.generation = pod.task->observed_generation = 2;
  pod.meta.deletion_has_grace = true;
  pod.meta.deletion_requested = kCreated + 10s;
  EXPECT_EQ(judged(pod).reason, Reason::kEvicted);
  pod.meta.deletion_requested = kCreated + 11s;
  EXPECT_EQ(judged(pod).reason, Reason::kSucceeded);
}

TEST(Judge, KubeletsLastDeletionMovesTheTimestampAndProvesNothing) {
  Pod pod = exited(0);
  pod.meta.generation = 2;
  pod.meta.deletion_requested = kCreated + 12s;
  for (const int observed : {0, 1, 2}) {
    pod.task->observed_generation = observed;
    EXPECT_EQ(judged(pod).reason, observed == 1 ? Reason::kSucceeded : Reason::kEvicted);
  }
}

TEST(Judge, AnInitContainerThatWasCutShortSpoilsTheAttemptAndACompanionOnlyExcusesIt) {
  for (const auto role : {ContainerStatus::Role::kInit, ContainerStatus::Role::kCompanion}) {
    for (const int code : {0, 1}) {
      Pod pod = exited(code);
      pod.task->containers.push_back({.role = role,
                                      .state = State::kTerminated,
                                      .message = encode_verdict({.reason = Reason::kEvicted})});
      const bool unharmed = code == 0 && role == ContainerStatus::Role::kCompanion;
      EXPECT_EQ(judged(pod).reason, unharmed ? Reason::kSucceeded : Reason::kEvicted);
    }
  }
}

TEST(Judge, AStopIsItsOwnVerdictEvenIfThePodIsDeletedLater) {
  Pod pod = exited(0);
  pod.task->stop = encode_stop({Reason::kRuntimeExceeded, "Too long.", kCodeJobDuration, "9s"});
  pod.task->reason = "DeadlineExceeded";
  pod.task->observed_generation = 2;
  pod.meta.generation = 3;
  pod.meta.deletion_requested = kCreated + 1h;
  EXPECT_EQ(judged(pod).code, kCodeJobDuration);
}

TEST(Judge, KubeletsReasonsAreToldApart) {
  const std::vector<std::tuple<const char*, const char*, Reason>> cases{
      {"OutOfmemory", "", Reason::kRejected},
      {"SysctlForbidden", "", Reason::kCannotStart},
      {"Terminated", "node shutdown", Reason::kEvicted},
      {"Evicted", "The node was low on resource: memory.", Reason::kEvicted},
      {"Evicted", "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.",
       Reason::kDiskLimitExceeded}};
  for (const auto& [reason, message, expected] : cases) {
    Pod pod = pod_with({}, PodPhase::kFailed);
    pod.task->reason = reason;
    pod.task->message = message;
    EXPECT_EQ(judged(pod).reason, expected) << reason;
  }
  EXPECT_EQ(judged(exited(255, std::nullopt, "Unknown")).reason, Reason::kNodeLost);
  EXPECT_EQ(judged(pod_with({}, PodPhase::kFailed)).reason, Reason::kNodeLost);
}

TEST(Judge, APolicyIsNamedOnlyIfItsLimitIsTheOneThatWasHit) {
  const Pod pod = exited(1, Verdict{.reason = Reason::kProcessLimitExceeded, .process_limit = 50});
  SlotPolicy policy{.meta = {.name = "site"}, .spec = {.max_processes = 50}};
  EXPECT_EQ(judge(pod, JobSpec{}, &policy).policy, "site");
  policy.spec.max_processes = 4096;
  EXPECT_EQ(judge(pod, JobSpec{}, &policy).policy, "");
}

TEST(Judge, WhatATaskSaysStaysText) {
  EXPECT_THAT(judged(exited(1, Verdict{.task_message = "a\x1b[2J\nb"})).message,
              HasSubstr("It said: a\uFFFD[2J b."));
}

TEST(Supervise, ARegistryGetsASecondChance) {
  const JobSpec spec;
  const Pod pod = pod_with({.reason = "ErrImagePull"}, PodPhase::kPending);
  const Supervision first = supervise(pod, {spec, kCreated});
  EXPECT_FALSE(first.stop);
  EXPECT_EQ(supervise(pod, {spec, *first.look_again, kCreated}).stop->code, kCodeBadImage);
}

TEST(Supervise, APodThatNeverStartsIsFirstReportedAndThenHeld) {
  const JobSpec spec;
  const Pod pod = pod_with({.reason = "ContainerCreating"}, PodPhase::kPending);
  EXPECT_EQ(supervise(pod, {spec, kCreated + 1s}).slow_start, "");
  const Supervision slow = supervise(pod, {spec, kCreated + 1min});
  EXPECT_THAT(slow.slow_start, HasSubstr("has not started"));
  EXPECT_EQ(supervise(pod, {spec, *slow.look_again}).stop->reason, Reason::kCannotStart);
}

TEST(Supervise, AThrottledPullOrAFinishedInitContainerIsOnlyASlowStart) {
  const JobSpec spec{.max_runtime = 1s};
  Pod pod = pod_with({.reason = "ErrImagePull", .message = "pull QPS exceeded"}, PodPhase::kPending);
  pod.task->containers.push_back({.role = ContainerStatus::Role::kInit,
                                  .state = State::kTerminated,
                                  .started = kCreated,
                                  .finished = kCreated + 1h});
  const Supervision advice = supervise(pod, {spec, kCreated + 61min, kCreated});
  EXPECT_FALSE(advice.stop);
  EXPECT_THAT(advice.slow_start, HasSubstr("has not started"));
}

TEST(Supervise, ARuntimeThatHangsIsOnlyASlowStartButARegistryThatDoesHoldsTheTask) {
  const JobSpec spec;
  const auto stop_after = [&](const char* reason) {
    const Pod pod = pod_with({.reason = reason, .message = "context deadline exceeded"}, PodPhase::kPending);
    return supervise(pod, {spec, kCreated + 1min, kCreated}).stop;
  };
  EXPECT_FALSE(stop_after("CreateContainerError"));
  EXPECT_EQ(stop_after("ErrImagePull").value_or(Stop{}).reason, Reason::kCannotStart);
}

TEST(Supervise, RuntimeCountsFromTheStartOfTheTaskNotOfItsPod) {
  const JobSpec spec{.max_runtime = 1h};
  const Pod pod = pod_with({.state = State::kRunning, .started = kCreated + 10min}, PodPhase::kRunning);
  EXPECT_FALSE(supervise(pod, {spec, kCreated + 70min}).stop);
  EXPECT_TRUE(supervise(pod, {spec, kCreated + 71min}).stop);
}

}  // namespace
}  // namespace slotwarden::runs
