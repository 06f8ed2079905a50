#include "operator/jobs/ledger.h"

#include <gmock/gmock.h>

#include <random>

#include "operator/jobs/conditions.h"

namespace slotwarden::jobs {
namespace {

using namespace std::chrono_literals;

JobSpec spec_of(TaskIndex count) {
  return {.count = count, .memory = kMiB * 64};
}

void save(Ledger& ledger) {
  ledger.begin_save();
  ledger.end_save();
}

// Runs the next task to this end, and returns the size that it was started at.
Bytes run_next(Ledger& ledger, Outcome outcome) {
  const Ledger::Queue queue = ledger.queues().at(0);
  outcome.memory = std::max(outcome.memory, queue.memory);
  if (outcome.reason == Reason::kMemoryLimitExceeded) outcome.limit = to_string(outcome.memory);
  ledger.record(ledger.start(queue.key).index, outcome);
  save(ledger);
  return queue.memory;
}

const Outcome kOutgrown{.reason = Reason::kMemoryLimitExceeded, .code = kCodeOutOfResources};

TEST(Ledger, ATaskRunsAgainOnlyOnceItsLastOutcomeIsStored) {
  Ledger ledger(spec_of(1), {}, 1000);
  ledger.record(ledger.start({}).index, {.reason = Reason::kEvicted});
  EXPECT_TRUE(ledger.queues().empty());
  ledger.begin_save();
  EXPECT_TRUE(ledger.queues().empty());
  ledger.end_save();
  EXPECT_EQ(ledger.start({}).attempt, 1);
}

TEST(Ledger, BlamelessEndsUseUpNoRetry) {
  JobSpec spec = spec_of(1);
  spec.retry_failures = 1;
  Ledger ledger(spec, {}, 1000);
  for (const Reason reason : {Reason::kNodeOutOfMemory, Reason::kEvicted, Reason::kFailed, Reason::kNodeLost,
                              Reason::kRejected, Reason::kPreempted}) {
    run_next(ledger, {.reason = reason});
  }
  EXPECT_EQ(ledger.status().requeued, 5);
  EXPECT_FALSE(ledger.is_finished());
  run_next(ledger, {.reason = Reason::kFailed});
  EXPECT_EQ(render_status(ledger, {}, {}, {}).phase, JobPhase::kFailed);
}

TEST(Ledger, MemoryGrowsByTheFactorUpToTheMaximumAndThenHolds) {
  JobSpec spec = spec_of(1);
  spec.retry_memory = {2, kMiB * 200};
  Ledger ledger(spec, {}, 1000);
  for (const int size : {64, 128, 200}) EXPECT_EQ(run_next(ledger, kOutgrown), kMiB * size);
  EXPECT_THAT(ledger.status().holds.at(0).message, testing::HasSubstr("retry.memory.max above 200Mi"));

  spec.retry_memory->max = kGiB;
  ledger.respec(spec);
  EXPECT_TRUE(ledger.release_raised({}));
  save(ledger);
  EXPECT_EQ(ledger.queues().at(0).memory, kMiB * 400);
}

TEST(Ledger, AHoldInAFixedSlotNeedsMoreThanThatSlot) {
  JobSpec spec = spec_of(1);
  Ledger ledger(spec, {}, 1000);
  Outcome outcome = kOutgrown;
  outcome.memory = kMiB * 700;
  run_next(ledger, outcome);
  for (const int size : {700, 701}) {
    spec.memory = kMiB * size;
    ledger.respec(spec);
    EXPECT_EQ(ledger.release_raised({}), size > 700);
  }
}

TEST(Ledger, ALimitRaisedWhileTheTaskRanRetriesItAtOnce) {
  JobSpec spec = spec_of(1);
  Ledger ledger(spec, {}, 1000);
  ledger.start({});
  spec.memory = kGiB;
  ledger.respec(spec);
  EXPECT_EQ(ledger.record(0, {.reason = Reason::kMemoryLimitExceeded, .limit = "64Mi"}),
            Ledger::Fate::kRetried);
}

TEST(Ledger, APolicysHoldIsReleasedByRaisingThatPolicy) {
  Ledger ledger(spec_of(1), {}, 1000);
  run_next(ledger,
           {.reason = Reason::kRuntimeExceeded, .code = kCodeSitePolicy, .limit = "1h", .policy = "site"});
  SlotPolicy policy{.meta = {.name = "site"}, .spec = {.max_runtime = 1h}};
  EXPECT_FALSE(ledger.release_raised({policy}));
  policy.spec.max_runtime = 2h;
  EXPECT_TRUE(ledger.release_raised({policy}));
}

TEST(Ledger, TenTasksThatCannotStartHoldTheRestUntried) {
  Ledger ledger(spec_of(1'000'000), {}, 1000);
  for (int i = 0; i < 10; ++i) run_next(ledger, {.reason = Reason::kCannotStart, .limit = ledger.digest()});
  EXPECT_EQ(to_string(ledger.status().holds.at(0).tasks), "0-999999");
}

TEST(Ledger, UsageSaysHowMuchOfTheRunTimeHasNoCpuTime) {
  Ledger ledger(spec_of(2), {}, 1000);
  run_next(ledger, {.reason = Reason::kSucceeded, .usage = {.cpu_time = 9s, .run_time = 10s}});
  run_next(ledger, {.reason = Reason::kSucceeded, .usage = {.run_time = 90s}});
  EXPECT_EQ(ledger.status().usage,
            (JobUsage{.tasks = 2, .cpu_time = 9s, .run_time = 100s, .unmetered_time = 90s}));
}

TEST(Ledger, AHoldGivesACommandThatCanBePasted) {
  JobSpec spec = spec_of(3);
  Ledger ledger(spec, {}, 1000, {.ns = "cms", .name = "sweep"});
  run_next(ledger, {.reason = Reason::kCannotStart});
  run_next(ledger, {.reason = Reason::kProcessLimitExceeded});
  spec.hold = true;
  ledger.respec(spec);
  const auto has_command =
      testing::Field(&Hold::message, testing::HasSubstr("`kubectl slot release sweep -n cms`"));
  EXPECT_THAT(ledger.status().holds, testing::ElementsAre(has_command, has_command, has_command));
}

TEST(Ledger, AdoptsOnlyTheCurrentAttemptOfAnIdleTask) {
  Ledger ledger(spec_of(3), {.succeeded_tasks = IndexSet::parse("0"), .retries = {{IndexSet::parse("1"), 2}}},
                1000);
  EXPECT_FALSE(ledger.adopt({0, 0}));
  EXPECT_FALSE(ledger.adopt({1, 1}));
  EXPECT_FALSE(ledger.adopt({3, 0}));
  EXPECT_TRUE(ledger.adopt({1, 2}));
  EXPECT_FALSE(ledger.adopt({1, 2}));
}

TEST(Ledger, ALedgerRebuiltFromItsStatusCarriesOnTheSame) {
  std::mt19937 random(7);
  JobSpec spec = spec_of(150);
  spec.retry_failures = 2;
  spec.retry_memory = {1.5, kMiB * 128};
  Ledger ledger(spec, {}, 1000);
  const std::vector<Outcome> outcomes{
      {.reason = Reason::kSucceeded}, {.reason = Reason::kFailed}, {.reason = Reason::kEvicted}, kOutgrown};
  while (!ledger.queues().empty()) {
    Ledger rebuilt(spec, ledger.status(), 1000);
    const Outcome& outcome = outcomes[random() % outcomes.size()];
    ASSERT_EQ(run_next(rebuilt, outcome), run_next(ledger, outcome));
    ASSERT_TRUE(rebuilt.status() == ledger.status());
  }
  const JobStatus status = ledger.status();
  EXPECT_EQ(status.succeeded + status.failed + status.held, 150);
  EXPECT_GT(std::min({status.succeeded, status.failed, status.held}), 0);
}

}  // namespace
}  // namespace slotwarden::jobs
