#include "operator/queue/tasks.h"

#include <gmock/gmock.h>

#include <random>

#include "operator/queue/status.h"

namespace slotwarden::queue {
namespace {

using namespace std::chrono_literals;

JobSpec spec_of(TaskIndex count) {
  return {.count = count, .memory = kMiB * 64};
}

void store(Tasks& tasks) {
  tasks.begin_store();
  tasks.end_store();
}

// Runs the next task to this end, and returns the size that it was started at.
Bytes run_next(Tasks& tasks, Outcome outcome) {
  const Tasks::Batch batch = tasks.batches().at(0);
  outcome.memory = std::max(outcome.memory, batch.memory);
  if (outcome.reason == Reason::kMemoryLimitExceeded) outcome.limit = to_string(outcome.memory);
  tasks.record(tasks.start(batch.key).task, outcome);
  store(tasks);
  return batch.memory;
}

const Outcome kOutgrown{.reason = Reason::kMemoryLimitExceeded, .code = kCodeOutOfResources};

TEST(Tasks, ATaskRunsAgainOnlyOnceItsLastOutcomeIsStored) {
  Tasks tasks(spec_of(1), {}, 1000);
  tasks.record(tasks.start({}).task, {.reason = Reason::kEvicted});
  EXPECT_TRUE(tasks.batches().empty());
  tasks.begin_store();
  EXPECT_TRUE(tasks.batches().empty());
  tasks.end_store();
  EXPECT_EQ(tasks.start({}).number, 1);
}

TEST(Tasks, BlamelessEndsUseUpNoRetry) {
  JobSpec spec = spec_of(1);
  spec.retry_failures = 1;
  Tasks tasks(spec, {}, 1000);
  for (const Reason reason : {Reason::kNodeOutOfMemory, Reason::kEvicted, Reason::kFailed, Reason::kNodeLost,
                              Reason::kRejected, Reason::kPreempted}) {
    run_next(tasks, {.reason = reason});
  }
  EXPECT_EQ(tasks.status().requeued, 5);
  EXPECT_FALSE(tasks.is_finished());
  run_next(tasks, {.reason = Reason::kFailed});
  EXPECT_EQ(render_status(tasks, {}, {}, {}).phase, JobPhase::kFailed);
}

TEST(Tasks, MemoryGrowsByTheFactorUpToTheMaximumAndThenHolds) {
  JobSpec spec = spec_of(1);
  spec.retry_memory = {2, kMiB * 200};
  Tasks tasks(spec, {}, 1000);
  for (const int size : {64, 128, 200}) EXPECT_EQ(run_next(tasks, kOutgrown), kMiB * size);
  EXPECT_THAT(tasks.status().holds.at(0).message, testing::HasSubstr("retry.memory.max above 200Mi"));

  spec.retry_memory->max = kGiB;
  tasks.respec(spec);
  EXPECT_TRUE(tasks.release_raised({}));
  store(tasks);
  EXPECT_EQ(tasks.batches().at(0).memory, kMiB * 400);
}

TEST(Tasks, AHoldInAFixedSlotNeedsMoreThanThatSlot) {
  JobSpec spec = spec_of(1);
  Tasks tasks(spec, {}, 1000);
  Outcome outcome = kOutgrown;
  outcome.memory = kMiB * 700;
  run_next(tasks, outcome);
  for (const int size : {700, 701}) {
    spec.memory = kMiB * size;
    tasks.respec(spec);
    EXPECT_EQ(tasks.release_raised({}), size > 700);
  }
}

TEST(Tasks, ALimitRaisedWhileTheTaskRanRetriesItAtOnce) {
  JobSpec spec = spec_of(1);
  Tasks tasks(spec, {}, 1000);
  tasks.start({});
  spec.memory = kGiB;
  tasks.respec(spec);
  EXPECT_EQ(tasks.record(0, {.reason = Reason::kMemoryLimitExceeded, .limit = "64Mi"}), Fate::kRetried);
}

TEST(Tasks, APolicysHoldIsReleasedByRaisingThatPolicy) {
  Tasks tasks(spec_of(1), {}, 1000);
  run_next(tasks,
           {.reason = Reason::kRuntimeExceeded, .code = kCodeSitePolicy, .limit = "1h", .policy = "site"});
  SlotPolicy policy{.meta = {.name = "site"}, .spec = {.max_runtime = 1h}};
  EXPECT_FALSE(tasks.release_raised({policy}));
  policy.spec.max_runtime = 2h;
  EXPECT_TRUE(tasks.release_raised({policy}));
}

TEST(Tasks, TenTasksThatCannotStartHoldTheRestUntried) {
  Tasks tasks(spec_of(1'000'000), {}, 1000);
  for (int i = 0; i < 10; ++i) run_next(tasks, {.reason = Reason::kCannotStart, .limit = tasks.digest()});
  EXPECT_EQ(to_string(tasks.status().holds.at(0).tasks), "0-999999");
}

TEST(Tasks, UsageSaysHowMuchOfTheRunTimeHasNoCpuTime) {
  Tasks tasks(spec_of(2), {}, 1000);
  run_next(tasks, {.reason = Reason::kSucceeded, .usage = {.cpu_time = 9s, .run_time = 10s}});
  run_next(tasks, {.reason = Reason::kSucceeded, .usage = {.run_time = 90s}});
  EXPECT_EQ(tasks.status().usage.finishing,
            (UsageTotals{.attempts = 2, .cpu_time = 9s, .run_time = 100s, .unmetered_time = 90s}));
}

TEST(Tasks, AHoldGivesACommandThatCanBePasted) {
  JobSpec spec = spec_of(3);
  Tasks tasks(spec, {}, 1000, {.ns = "cms", .name = "sweep"});
  run_next(tasks, {.reason = Reason::kCannotStart});
  run_next(tasks, {.reason = Reason::kProcessLimitExceeded});
  spec.hold = true;
  tasks.respec(spec);
  const auto has_command =
      testing::Field(&Hold::message, testing::HasSubstr("`kubectl slot release sweep -n cms`"));
  EXPECT_THAT(tasks.status().holds, testing::ElementsAre(has_command, has_command, has_command));
}

TEST(Tasks, AHoldAtTheDefaultProcessLimitSaysHowToRaiseIt) {
  Tasks tasks(spec_of(1), {}, 1000);
  run_next(tasks, {.reason = Reason::kProcessLimitExceeded, .limit = "8192"});
  EXPECT_THAT(tasks.status().holds.at(0).message,
              testing::HasSubstr("have a SlotPolicy give the node a higher maxProcesses"));
}

TEST(Tasks, AdoptsOnlyTheCurrentAttemptOfAnIdleTask) {
  Tasks tasks(spec_of(3), {.succeeded_tasks = IndexSet::parse("0"), .retries = {{IndexSet::parse("1"), 2}}},
              1000);
  EXPECT_FALSE(tasks.adopt({0, 0}));
  EXPECT_FALSE(tasks.adopt({1, 1}));
  EXPECT_FALSE(tasks.adopt({3, 0}));
  EXPECT_TRUE(tasks.adopt({1, 2}));
  EXPECT_FALSE(tasks.adopt({1, 2}));
}

TEST(Tasks, RebuiltFromTheStatusTheyCarryOnTheSame) {
  std::mt19937 random(7);
  JobSpec spec = spec_of(150);
  spec.retry_failures = 2;
  spec.retry_memory = {1.5, kMiB * 128};
  Tasks tasks(spec, {}, 1000);
  const std::vector<Outcome> outcomes{
      {.reason = Reason::kSucceeded}, {.reason = Reason::kFailed}, {.reason = Reason::kEvicted}, kOutgrown};
  while (!tasks.batches().empty()) {
    Tasks rebuilt(spec, tasks.status(), 1000);
    const Outcome& outcome = outcomes[random() % outcomes.size()];
    ASSERT_EQ(run_next(rebuilt, outcome), run_next(tasks, outcome));
    ASSERT_TRUE(rebuilt.status() == tasks.status());
  }
  const JobStatus status = tasks.status();
  EXPECT_EQ(status.succeeded + status.failed + status.held, 150);
  EXPECT_GT(std::min({status.succeeded, status.failed, status.held}), 0);
}

}  // namespace
}  // namespace slotwarden::queue
