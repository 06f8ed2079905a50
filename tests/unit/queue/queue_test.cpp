#include "operator/queue/queue.h"

#include <gmock/gmock.h>

#include "operator/queue/status_schedule.h"

namespace slotwarden::queue {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

SlotJob a_job(const std::string& name, TaskIndex count = 1) {
  return {.meta = {.ns = "lab", .name = name, .uid = name, .resource_version = "9", .generation = 1},
          .spec = {.count = count, .memory = kMiB * 64}};
}

class TheQueue : public testing::Test {
 protected:
  // Returns the runs whose outcomes that stored.
  std::vector<std::string> store(const std::string& key) {
    queue_.begin_store(key, {}, now_);
    return queue_.end_store(key).runs;
  }

  void run_one(const std::string& key, Reason reason) {
    ASSERT_TRUE(queue_.renew_demand(key, {}));
    Job& job = queue_.edit(key);
    job.record("run", job.start(0), {.reason = reason});
  }

  std::optional<int32_t> may_start(const std::string& key, const RunSummary& runs = {}) {
    const auto demand = queue_.renew_demand(key, runs);
    return demand ? demand->may_start : 0;
  }

  Queue queue_{1000};
  Time now_{1000h};
};

TEST_F(TheQueue, AnOutcomeCountsAsStoredOnlyWithTheWriteThatCarriedIt) {
  queue_.set(a_job("a", 2), {});
  queue_.begin_store("lab/a", {}, now_);
  run_one("lab/a", Reason::kSucceeded);
  EXPECT_THAT(queue_.end_store("lab/a").runs, IsEmpty());
  queue_.begin_store("lab/a", {}, now_);
  queue_.edit("lab/a").fail_store();
  EXPECT_THAT(store("lab/a"), ElementsAre("run"));
}

TEST_F(TheQueue, AnUnchangedStatusIsWrittenOnlyAfterAWriteThatMayHaveLanded) {
  queue_.set(a_job("a"), {});
  store("lab/a");
  EXPECT_FALSE(queue_.begin_store("lab/a", {}, now_));
  queue_.end_store("lab/a");
  EXPECT_TRUE(queue_.begin_store("lab/a", {.negotiator = Waiting{"GroupQuota"}}, now_));
  queue_.edit("lab/a").fail_store();
  EXPECT_TRUE(queue_.begin_store("lab/a", {}, now_));
}

TEST_F(TheQueue, NewFiguresForTheSameReasonAreWrittenOnlyOnRequest) {
  queue_.set(a_job("a"), {});
  queue_.begin_store("lab/a", {.negotiator = Waiting{"GroupQuota", "5 of 5"}}, now_);
  queue_.end_store("lab/a");
  const Obstacles later{.negotiator = Waiting{"GroupQuota", "6 of 6"}};
  EXPECT_FALSE(queue_.begin_store("lab/a", later, now_));
  queue_.edit("lab/a").refresh_message();
  EXPECT_TRUE(queue_.begin_store("lab/a", later, now_));
}

TEST_F(TheQueue, TheLatestVersionStandsWhicheverNewsComesLast) {
  queue_.set(a_job("a"), {});
  queue_.end_store("lab/a", "10");
  queue_.set(a_job("a"), {});
  EXPECT_EQ(queue_.find("lab/a")->meta().resource_version, "10");
}

TEST_F(TheQueue, AJobOutlivesItsTimeUntilItsDependentHasStoredThatItCompleted) {
  SlotJob first = a_job("first");
  first.spec.ttl_after_finished = 0s;
  SlotJob second = a_job("second");
  second.spec.after = {"first"};
  for (const SlotJob& job : {first, second}) queue_.set(job, {});
  run_one("lab/first", Reason::kSucceeded);
  queue_.advance(now_);
  EXPECT_EQ(may_start("lab/second"), 0);
  store("lab/first");
  EXPECT_THAT(queue_.advance(now_), IsEmpty());
  EXPECT_EQ(may_start("lab/second"), std::nullopt);
  store("lab/second");
  EXPECT_THAT(queue_.advance(now_ + 1s), ElementsAre(testing::Field(&ObjectMeta::name, "first")));
}

TEST_F(TheQueue, ADependentKnowsAtOnceThatItsParentCompletedAndWentOrCameAgain) {
  SlotJob second = a_job("second");
  second.spec.after = {"first"};
  for (const SlotJob& job : {a_job("first"), second}) queue_.set(job, {});
  run_one("lab/first", Reason::kSucceeded);
  store("lab/first");
  queue_.remove("lab/first");
  EXPECT_EQ(may_start("lab/second"), std::nullopt);
  queue_.set(a_job("first"), {});
  EXPECT_EQ(may_start("lab/second"), 0);
  queue_.remove("lab/first");
  store("lab/second");
  EXPECT_EQ(queue_.find("lab/second")->stored().waiting.value_or(Waiting{}).reason, "DependencyMissing");
}

TEST_F(TheQueue, AParentThatComesAgainAfterItsDependentMakesACycle) {
  SlotJob second = a_job("second");
  second.spec.after = second.status.after_completed = {"first"};
  SlotJob first = a_job("first");
  first.spec.after = {"second"};
  for (const SlotJob& job : {second, first}) queue_.set(job, {});
  queue_.advance(now_);
  for (const char* key : {"lab/first", "lab/second"})
    EXPECT_EQ(queue_.find(key)->dependency().value_or(Waiting{}).reason, "DependencyCycle");
}

TEST_F(TheQueue, AFinishedJobsStatusIgnoresAParentThatIsSubmittedAgain) {
  SlotJob second = a_job("second");
  second.spec.after = second.status.after_completed = {"first"};
  queue_.set(second, {});
  queue_.advance(now_);
  run_one("lab/second", Reason::kSucceeded);
  store("lab/second");
  queue_.set(a_job("first"), {});
  EXPECT_FALSE(queue_.begin_store("lab/second", {}, now_));
}

TEST_F(TheQueue, ARefusedJobPausesLongerEachTimeAndThenStartsOnePodMoreForEachThatIsBound) {
  queue_.set(a_job("a", 100), {});
  for (const Duration pause : {1s, 2s, 4s}) {
    queue_.pause("lab/a", {"PodRefused"}, now_);
    queue_.advance(now_ + pause - 1ms);
    EXPECT_EQ(may_start("lab/a"), 0);
    queue_.advance(now_ += pause);
    EXPECT_EQ(may_start("lab/a"), 1);
  }
  EXPECT_EQ(may_start("lab/a", {.unbound = 1}), 0);
  queue_.edit("lab/a").pod_bound();
  EXPECT_EQ(may_start("lab/a"), 2);
  for (int bound = 2; bound < 64; ++bound) queue_.edit("lab/a").pod_bound();
  EXPECT_EQ(may_start("lab/a"), std::nullopt);
}

TEST_F(TheQueue, AChangedResourceQuotaResumesTheJobsOfItsNamespace) {
  queue_.set(a_job("a"), {});
  queue_.pause("lab/a", {"ResourceQuota"}, now_);
  queue_.resource_quota_changed("other");
  EXPECT_EQ(may_start("lab/a"), 0);
  queue_.resource_quota_changed("lab");
  EXPECT_EQ(may_start("lab/a"), 1);
}

TEST_F(TheQueue, APodThatTurnsUpAfterItsTaskWasHeldUntriedIsStillItsAttempt) {
  queue_.set(a_job("a", 2), {});
  queue_.edit("lab/a").hold_idle("Refused.");
  EXPECT_TRUE(queue_.adopt("lab/a", {1, 0}));
  EXPECT_EQ(to_string(queue_.find("lab/a")->tasks().status().holds.at(0).tasks), "0");
}

TEST(StatusSchedule, AJobHasOneWriteAtATimeWithAPauseBetween) {
  const Job job(a_job("a"), 1000);
  const Time now{1000h};
  StatusSchedule schedule;
  schedule.request(job, {});
  EXPECT_EQ(schedule.take_next(now), "lab/a");
  schedule.request(job, {});
  EXPECT_EQ(schedule.take_next(now + 1h), std::nullopt);
  schedule.answered(job.meta(), now);
  EXPECT_EQ(schedule.next_deadline(), now + 250ms);
  EXPECT_EQ(schedule.take_next(now + 250ms), "lab/a");
}

TEST(StatusSchedule, RunningJobsGoFirstAndLeaveTheLastPlaceToTheOthers) {
  StatusSchedule schedule;
  schedule.request(Job(a_job("idle"), 1000), {});
  for (int each = 0; each < 20; ++each)
    schedule.request(Job(a_job("running-" + std::to_string(each)), 1000), {.runs = 1});
  std::vector<std::string> taken;
  while (const auto key = schedule.take_next(Time(1000h))) taken.push_back(*key);
  EXPECT_EQ(taken.size(), 16);
  EXPECT_EQ(taken.back(), "lab/idle");
}

}  // namespace
}  // namespace slotwarden::queue
