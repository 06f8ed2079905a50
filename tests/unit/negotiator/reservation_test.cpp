#include <gmock/gmock.h>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

using testing::IsEmpty;

// Full 8-core nodes whose one-core tasks take 8 minutes and end one by one, with no end of others waiting.
Site busy_site(int nodes, std::optional<Duration> max_runtime = std::nullopt) {
  Site site;
  for (int each = 0; each < nodes; ++each) site.node({.name = "n" + std::to_string(each)});
  for (int running = 1; running <= nodes * 8; ++running) {
    site.submit({.name = "stream",
                 .count = 1'000'000,
                 .user = "stream",
                 .max_running = running,
                 .max_runtime = max_runtime,
                 .takes = 8min});
    site.run_for(Duration(1min) / nodes);
  }
  site.submit(
      {.name = "stream", .count = 1'000'000, .user = "stream", .max_runtime = max_runtime, .takes = 8min});
  return site;
}

TEST(Reservation, AWideTaskStartsInBoundedTimeUnderAnEndlessStream) {
  for (const char* user : {"stream", "other"}) {
    Site site = busy_site(4);
    site.submit({.name = "wide", .cores = 8, .user = user, .priority = 1, .takes = 1min});
    const auto waited = site.run_until_started("wide", 2h);
    ASSERT_TRUE(waited) << user;
    EXPECT_LE(*waited, 9min);
    site.run_for(1min);
    EXPECT_EQ(site.running("stream"), 32);
  }
}

TEST(Reservation, IsWhatMakesTheDifference) {
  Site site({.reserve_after = 1000h});
  site.node({.name = "a"});
  site.submit({.name = "offset", .takes = 1min});
  site.submit({.name = "stream", .count = 1'000'000, .takes = 8min});
  site.cycle();
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  EXPECT_FALSE(site.run_until_started("wide", 4h));
}

TEST(Reservation, DrainsOneNodeAtATimeAndSaysSo) {
  Site site = busy_site(4);
  site.submit({.name = "wide", .count = 3, .cores = 8, .user = "other"});
  site.run_for(90s);
  ASSERT_EQ(site.negotiator().reservations().size(), 1);
  const std::string node = site.negotiator().reservations()[0].node;
  EXPECT_EQ(site.running("stream") - site.running_on(node), 24);
  EXPECT_EQ(site.why("wide").message,
            "8 cpus, 1Gi memory on node " + node + " is reserved for it as tasks there end");
}

TEST(Reservation, TasksThatEndInTimeBackfill) {
  Site site = busy_site(1, 8min);
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  site.run_for(4min);
  ASSERT_EQ(site.running("stream"), 5);
  site.submit({.name = "unbounded", .user = "filler"});
  site.submit({.name = "too-long", .user = "filler", .max_runtime = 6min});
  site.cycle();
  EXPECT_EQ(site.why("too-long").nearest, "n0 has the room, and keeps it for a task that was due earlier");
  site.submit({.name = "short", .count = 100, .user = "filler", .max_runtime = 2min, .takes = 2min});
  site.cycle();
  EXPECT_EQ(site.running("short"), 3);
  EXPECT_EQ(site.running("unbounded") + site.running("too-long"), 0);
  EXPECT_EQ(site.run_until_started("wide", 1h), 5min);
}

TEST(Reservation, ShortTasksBackfillAQuotaToo) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"g", {{"cpus", "4"}}}});
  site.submit({.name = "long", .group = "g", .max_runtime = 1h, .takes = 1h});
  site.submit({.name = "wide", .cores = 4, .group = "g"});
  site.submit({.name = "short", .count = 1000, .group = "g", .max_runtime = 7min, .takes = 7min});
  site.run_for(30min);
  EXPECT_EQ(site.running("short"), 3);
  EXPECT_EQ(site.run_until_started("wide", 2h), 30min);
}

TEST(Reservation, EndsWithItsJobOrItsNode) {
  Site site = busy_site(2);
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  site.run_for(90s);
  const std::string node = site.negotiator().reservations().at(0).node;
  site.node({.name = node, .cordoned = true});
  site.run_for(9min);
  EXPECT_NE(site.negotiator().reservations().at(0).node, node);

  site.node({.name = node, .cores = 7});
  site.withdraw("wide");
  site.cycle();
  EXPECT_THAT(site.negotiator().reservations(), IsEmpty());
  EXPECT_EQ(site.running("stream"), 15);
}

TEST(Reservation, DoesNotFollowItsJobToAnotherSubmitter) {
  Site site = busy_site(2);
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  site.run_for(90s);
  site.submit({.name = "wide", .cores = 8, .user = "other", .priority = 1});
  ASSERT_EQ(site.negotiator().reservations().size(), 1);
  site.submit({.name = "wide", .cores = 8, .user = "third"});
  EXPECT_THAT(site.negotiator().reservations(), IsEmpty());
  site.cycle();
  EXPECT_EQ(site.running("stream"), 16);
}

TEST(Reservation, EndsWhenAnotherTaskOfItsJobUsesUpMaxRunning) {
  Site site = busy_site(1);
  JobSketch job{.name = "job",
                .count = 0,
                .user = "other",
                .max_running = 1,
                .constraints = {.tolerations = {{.any_value = true}}},
                .retried = {{{kCore * 8, kGiB}, 1}}};
  site.submit(job);
  site.run_for(3min);
  ASSERT_EQ(site.negotiator().reservations().size(), 1);
  site.node({.name = "small", .cores = 1, .taints = {{"private", "", "NoSchedule"}}});
  job.count = 1;
  site.submit(job);
  site.cycle();
  EXPECT_EQ(site.running("job"), 1);
  EXPECT_EQ(site.running("stream"), 8);
}

TEST(Reservation, AWideTaskOfAGroupAtItsQuotaStartsBesideAnotherBusyGroup) {
  Site site = busy_site(4);
  site.groups({{"half", {{"cpus", "50%"}}, true}});
  site.submit({.name = "own-stream", .count = 100'000, .group = "half", .takes = 7min});
  site.run_for(1h);
  site.submit({.name = "wide", .cores = 8, .group = "half", .priority = 1});
  // One of its group's tasks ends within 7 minutes, and a node drains in 8.
  EXPECT_TRUE(site.run_until_started("wide", 16min));
}

TEST(Reservation, MovesOnFromANodeThatNeverDrains) {
  Site site;
  site.node({.name = "a"});
  site.submit({.name = "service"});
  site.cycle();
  site.node({.name = "b"});
  site.submit({.name = "first", .count = 8, .takes = 20min, .constraints = {.node_name = "b"}});
  site.submit({.name = "stream", .count = 1'000'000, .takes = 8min});
  site.cycle();
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  site.run_for(30min);
  ASSERT_EQ(site.negotiator().reservations().at(0).node, "a");
  EXPECT_TRUE(site.run_until_started("wide", 1h));
}

TEST(Reservation, ALongWaitForAGpuDoesNotStarveAWideTask) {
  Site site = busy_site(2);
  site.node({.name = "gpu", .gpus = 1});
  site.submit({.name = "week", .gpus = 1, .user = "ml"});
  site.submit({.name = "next-week", .gpus = 1, .user = "ml2"});
  site.run_for(20min);
  ASSERT_EQ(site.negotiator().reservations().at(0).node, "gpu");
  site.submit({.name = "wide", .cores = 8, .user = "other"});
  EXPECT_TRUE(site.run_until_started("wide", 10min));
}

TEST(Reservation, KeepsALargeFixedSlotFromSmallTasks) {
  Site site;
  site.node({.name = "a",
             .cores = 2,
             .memory = kGiB * 2,
             .owner = kMiB * 100,
             .policy = {.slots = {{"small", {.value = 1000}, parse_portion("700Mi")},
                                  {"large", {.value = 1000}, parse_portion("1200Mi")}}}});
  site.submit({.name = "stream", .count = 1000, .memory = kMiB * 500, .takes = 5min});
  site.cycle();
  site.submit({.name = "large", .user = "other"});
  EXPECT_EQ(site.run_until_started("large", 1h), 5min);
}

}  // namespace
}  // namespace slotwarden::negotiator
