#include <gmock/gmock.h>

#include "operator/runs/supervision.h"

namespace slotwarden::runs {
namespace {

using namespace std::chrono_literals;
using queue::Outcome;
using testing::HasSubstr;
using enum ContainerStatus::Role;
using enum ContainerStatus::State;

const Time kTaskEnd{1000s};
const Verdict kKilledAtTheLimit{.message = "Killed.", .oom_killed = true};
const Verdict kKilledByTheNode{.reason = Reason::kNodeOutOfMemory, .message = "Killed.", .ran_on = true};

ContainerStatus ended(ContainerStatus::Role role, int code, const Verdict& verdict = {},
                      Duration after_task = 0s) {
  return {.name = role == kTask ? "task" : "helper",
          .role = role,
          .state = kTerminated,
          .message = encode_verdict(verdict),
          .exit_code = code,
          .finished = kTaskEnd + after_task};
}

ContainerStatus running_task() {
  return {.role = kTask, .state = kRunning, .started = kTaskEnd - 1min};
}

// As kubelet shows a sidecar once that run is behind it.
ContainerStatus after(const ContainerStatus& run, ContainerStatus::State state) {
  return {.name = run.name, .state = state, .previous = {{run.message, run.exit_code, run.finished}}};
}

Pod pod_of(std::vector<ContainerStatus> containers) {
  return {.slot_memory = kMiB * 64, .task = TaskPod{.containers = std::move(containers)}};
}

Outcome outcome_with(std::vector<ContainerStatus> containers) {
  return judge(pod_of(std::move(containers)), {.oom_policy = OomPolicy::kKillProcess}, nullptr);
}

std::optional<Stop> stop_of(const Pod& pod) {
  const JobSpec spec;
  return supervise(pod, {spec, pod.meta.created}).stop;
}

// What comes of a live pod if the operator's stop is carried out. kExited if there is none.
Outcome outcome_of_stop(Pod pod, const SlotPolicy* policy = nullptr) {
  const auto stop = stop_of(pod);
  if (!stop) return {.reason = Reason::kExited};
  pod.task->stop = encode_stop(*stop);
  return judge(pod, {.oom_policy = OomPolicy::kKillProcess}, policy);
}

TEST(Helpers, ARefusedSidecarRequeuesTheTaskUnlessItHasStartedSince) {
  const ContainerStatus refused = ended(kCompanion, 128, {.reason = Reason::kRejected});
  ContainerStatus backing_off = after(refused, kWaiting);
  backing_off.reason = "CrashLoopBackOff";
  for (const ContainerStatus& sidecar : {refused, backing_off})
    EXPECT_EQ(outcome_of_stop(pod_of({sidecar, {.role = kTask}})).reason, Reason::kRejected);
  EXPECT_FALSE(stop_of(pod_of({after(refused, kRunning), running_task()})));
  EXPECT_EQ(outcome_with({after(refused, kTerminated), ended(kTask, 1)}).reason, Reason::kFailed);
}

TEST(Helpers, AFurtherContainerThatWasTurnedAwayRequeuesEvenATaskThatSucceeded) {
  ContainerStatus refused = ended(kCompanion, 128, {.reason = Reason::kRejected});
  EXPECT_EQ(outcome_with({refused, ended(kTask, 0)}).reason, Reason::kRejected);
  refused.is_sidecar = true;
  EXPECT_EQ(outcome_with({refused, ended(kTask, 0)}).reason, Reason::kSucceeded);
}

TEST(Helpers, OneWhoseCommandCannotBeStartedHoldsTheTask) {
  ContainerStatus helper = ended(kCompanion, 128);
  helper.reason = "StartError";
  helper.message = R"(runc create failed: exec: "upload": not found: )" + helper.message;
  for (const ContainerStatus& task : {running_task(), ContainerStatus{.role = kTask}}) {
    const Outcome outcome = outcome_of_stop(pod_of({helper, task}));
    EXPECT_EQ(outcome.reason, Reason::kCannotStart);
    EXPECT_THAT(outcome.message, testing::AllOf(HasSubstr("helper"), HasSubstr(R"("upload": not found)")));
  }
}

TEST(Helpers, ASidecarThatKeepsFailingBeforeTheTaskStartsIsNamedAfterAWhile) {
  const Pod pod = pod_of({ended(kCompanion, 3), {.role = kTask}});
  const JobSpec spec;
  EXPECT_FALSE(stop_of(pod));
  const auto stop =
      supervise(pod, {.spec = spec, .now = pod.meta.created + 21s, .in_trouble_since = pod.meta.created})
          .stop;
  EXPECT_THAT(stop.value_or(Stop{}).message, HasSubstr("helper exited with code 3"));
  EXPECT_FALSE(supervise(pod_of({ended(kCompanion, 3), running_task()}), {spec, kTaskEnd}).in_trouble);
}

TEST(Helpers, OneThatTheNodeEndsEndsARunningTaskForTheSameReason) {
  const std::vector<std::tuple<Verdict, Reason, int>> cases{
      {{.reason = Reason::kNodeOutOfMemory}, Reason::kNodeOutOfMemory, 0},
      {kKilledByTheNode, Reason::kNodeOutOfMemory, 0},
      {{.reason = Reason::kEvicted}, Reason::kEvicted, 0},
      {{.reason = Reason::kCannotStart}, Reason::kCannotStart, kCodeCannotCreateProcess},
      {{.reason = Reason::kMemoryLimitExceeded}, Reason::kMemoryLimitExceeded, kCodeOutOfResources},
      {kKilledAtTheLimit, Reason::kMemoryLimitExceeded, kCodeOutOfResources}};
  for (const auto& [verdict, reason, code] : cases) {
    const ContainerStatus helper = ended(kCompanion, 137, verdict);
    for (const ContainerStatus& shown : {helper, after(helper, kWaiting)}) {
      const Outcome outcome = outcome_of_stop(pod_of({shown, running_task()}));
      EXPECT_EQ(outcome.reason, reason);
      EXPECT_EQ(outcome.code, code);
      EXPECT_THAT(outcome.message, HasSubstr("container helper"));
    }
  }
}

TEST(Helpers, OneThatFailsAtAPolicysLimitNamesThatPolicy) {
  const SlotPolicy policy{.meta = {.name = "site"}, .spec = {.max_processes = 50}};
  const Verdict verdict{.reason = Reason::kProcessLimitExceeded, .process_limit = 50};
  const Outcome outcome = outcome_of_stop(pod_of({ended(kCompanion, 2, verdict), running_task()}), &policy);
  EXPECT_EQ(outcome.reason, Reason::kProcessLimitExceeded);
  EXPECT_EQ(outcome.limit, "50");
  EXPECT_EQ(outcome.policy, "site");
}

TEST(Helpers, OneThatEndsByItselfOrWithItsPodLeavesTheTaskAlone) {
  EXPECT_FALSE(stop_of(pod_of({ended(kCompanion, 137), running_task()})));
  EXPECT_FALSE(stop_of(pod_of({ended(kCompanion, 0, kKilledAtTheLimit), running_task()})));

  Pod pod = pod_of({ended(kCompanion, 143, kKilledAtTheLimit), running_task()});
  pod.meta.deletion_requested = kTaskEnd - 1s;
  EXPECT_FALSE(stop_of(pod));
  pod.task->stop = encode_stop({.reason = Reason::kPreempted});
  EXPECT_EQ(judge(pod, {.oom_policy = OomPolicy::kKillProcess}, nullptr).reason, Reason::kPreempted);
}

TEST(Helpers, OneThatDiedAtTheLimitBeforeTheTaskEndedHoldsIt) {
  for (const auto& [code, when] : {std::pair{0, -1s}, {1, -1s}, {1, 0s}}) {
    EXPECT_EQ(outcome_with({ended(kCompanion, 137, kKilledAtTheLimit, when), ended(kTask, code)}).reason,
              Reason::kMemoryLimitExceeded);
  }
}

TEST(Helpers, OneThatIsStoppedAfterTheTaskChangesNothing) {
  for (const Verdict& verdict : {kKilledAtTheLimit, kKilledByTheNode}) {
    for (const auto& [code, when] : {std::pair{143, 0s}, {143, 1s}, {137, 2s}}) {
      const ContainerStatus sidecar = ended(kCompanion, code, verdict, when);
      EXPECT_EQ(outcome_with({sidecar, ended(kTask, 0)}).reason, Reason::kSucceeded);
      EXPECT_EQ(outcome_with({sidecar, ended(kTask, 1)}).reason, Reason::kFailed);
      EXPECT_EQ(outcome_with({sidecar, ended(kInit, 1), {.role = kTask}}).reason, Reason::kFailed);
    }
  }
}

TEST(Helpers, AKillInAnyContainerThatTheTaskSurvivesIsReported) {
  EXPECT_FALSE(outcome_with({ended(kCompanion, 137), ended(kTask, 0)}).lost_a_process);
  for (const Verdict& verdict : {kKilledAtTheLimit, kKilledByTheNode}) {
    for (const Outcome& outcome :
         {outcome_with({ended(kTask, 0, verdict)}), outcome_with({ended(kInit, 0, verdict), ended(kTask, 0)}),
          outcome_with({ended(kCompanion, 143, verdict), ended(kTask, 0)})}) {
      EXPECT_EQ(outcome.reason, Reason::kSucceeded);
      EXPECT_TRUE(outcome.lost_a_process);
      EXPECT_THAT(outcome.message, HasSubstr("Killed."));
    }
  }
}

TEST(Helpers, UsageIsTheHighestPeakAndTheSumOfTheCpuTimesOrNone) {
  ContainerStatus sidecar =
      ended(kCompanion, 143, {.peak_memory = kMiB * 20, .cpu_time = 1s, .run_time = 40s});
  sidecar.previous = {encode_verdict({.cpu_time = 2s})};
  std::vector containers{ended(kInit, 0, {.peak_memory = kMiB * 50, .cpu_time = 30s, .run_time = 30s}),
                         sidecar,
                         ended(kTask, 0, {.peak_memory = kMiB * 10, .cpu_time = 4s, .run_time = 8s})};
  const queue::AttemptUsage usage = outcome_with(containers).usage;
  EXPECT_EQ(usage.peak_memory, kMiB * 50);
  EXPECT_EQ(usage.cpu_time, 37s);
  EXPECT_EQ(usage.run_time, 38s);

  containers[1].previous = {encode_verdict({.reason = Reason::kRejected})};
  EXPECT_EQ(outcome_with(containers).usage.cpu_time, 35s);
  containers[1].previous = {encode_verdict({})};
  EXPECT_FALSE(outcome_with(containers).usage.cpu_time);
}

}  // namespace
}  // namespace slotwarden::runs
