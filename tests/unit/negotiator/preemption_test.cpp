#include <gmock/gmock.h>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

using testing::IsEmpty;

const std::vector<GroupSketch> kHalves{{"owner", {{"cpus", "50%"}}, true},
                                       {"guest", {{"cpus", "50%"}}, true}};

TEST(Preemption, TakesBackWhatWasBorrowedAfterTheMinimumRunTimeAndNoMore) {
  Site site({.min_run_time = 20min});
  site.node({.name = "a"});
  site.groups(kHalves);
  site.submit({.name = "guest", .count = 100, .group = "guest"});
  site.run_for(5min);
  site.submit({.name = "owner", .count = 100, .group = "owner"});
  site.run_for(15min - 1s);
  EXPECT_EQ(site.preempted("guest"), 0);
  site.run_for(1s);
  EXPECT_EQ(site.preempted("guest"), 4);
  EXPECT_THAT(site.why("owner").message, testing::HasSubstr("while tasks on borrowed quota are stopped"));

  site.run_for(48h);
  EXPECT_EQ(site.running("owner"), 4);
  EXPECT_EQ(site.running("guest"), 4);
  EXPECT_EQ(site.preempted("guest") + site.preempted("owner"), 4);
}

// One full node on which each of these has started, in this order, `apart` after the one before.
Site lent_to(const std::vector<std::pair<std::string, double>>& jobs, Duration apart) {
  Site site;
  site.node({.name = "a"});
  site.groups({{"owner", {{"cpus", "100%"}}}, {"guest", {}, true}});
  for (const auto& [name, cores] : jobs) {
    site.submit({.name = name, .cores = cores, .group = "guest"});
    site.run_for(apart);
  }
  return site;
}

std::vector<std::string> victims_of(Site site, double cores) {
  site.submit({.name = "owner", .cores = cores, .group = "owner"});
  std::vector<std::string> victims;
  for (const Preemption& each : site.cycle().preemptions) victims.push_back(site.tasks().at(each.id).job);
  std::ranges::sort(victims);
  EXPECT_EQ(site.run_until_started("owner", 1min), Site::kGrace);
  return victims;
}

TEST(Preemption, LosesAsLittleWorkAsItCan) {
  using Names = std::vector<std::string>;
  const std::vector<std::pair<std::string, double>> jobs{{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}, {"wide", 4}};
  EXPECT_EQ(victims_of(lent_to(jobs, 1h), 1), Names{"d"});
  EXPECT_EQ(victims_of(lent_to(jobs, 1h), 4), Names{"wide"});
  EXPECT_EQ(victims_of(lent_to(jobs, 1h), 5), (Names{"d", "wide"}));
  EXPECT_EQ(victims_of(lent_to({{"old", 6}, {"a", 1}, {"b", 1}}, 1h), 3), Names{"old"});
}

TEST(Preemption, OneLargeVictimMakesRoomForSeveralTasks) {
  Site site = lent_to({{"first", 4}, {"second", 4}}, 1h);
  site.submit({.name = "owner", .count = 4, .group = "owner"});
  const Decisions decisions = site.cycle();
  ASSERT_EQ(decisions.preemptions.size(), 1);
  EXPECT_EQ(decisions.preemptions[0].message,
            "group owner takes back its quota; group guest was using 8 cpus with a quota of 0 cpus");
  site.run_for(1h);
  EXPECT_EQ(site.running("owner"), 4);
  EXPECT_EQ(site.running("first"), 1);
}

TEST(Preemption, AVictimThatALargerOneMakesNeedlessIsSpared) {
  Site site;
  site.node({.name = "a", .cores = 5});
  site.groups({{"owner", {{"cpus", "5"}}}, {"guest", {}, true}});
  site.submit({.name = "small", .group = "guest"});
  site.submit({.name = "large", .cores = 4, .group = "guest"});
  site.run_for(11min);
  site.submit({.name = "preemptor", .count = 2, .group = "owner"});
  site.run_for(1min);
  EXPECT_EQ(site.running("preemptor"), 2);
  EXPECT_EQ(site.preempted("large"), 1);
  EXPECT_EQ(site.preempted("small"), 0);
}

TEST(Preemption, ALaterReservationDoesNotTakeTheQuotaThatVictimsFree) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"lab", {{"cpus", "4"}}},
               {"owner", {{"cpus", "2"}}, true, "lab"},
               {"guest", {{"cpus", "2"}}, true, "lab"}});
  site.submit({.name = "small", .count = 100, .group = "guest"});
  site.run_for(11min);
  site.submit({.name = "wide", .cores = 2, .group = "guest", .priority = 1});
  site.finish_one("small");
  site.run_for(25s);
  site.submit({.name = "preemptor", .cores = 2, .group = "owner"});
  site.run_for(6s);
  site.submit({.name = "bystander"});
  site.cycle();
  ASSERT_EQ(site.negotiator().reservations().size(), 2);
  EXPECT_EQ(site.run_until_started("preemptor", 1h), Site::kGrace - 6s);
}

TEST(Preemption, PreemptorsThatRoundUpAQuotaTogetherAllStart) {
  Site site;
  site.node({.name = "a", .cores = 29});
  site.groups(
      {{"lab", {{"cpus", "25%"}}}, {"owner", {{"cpus", "100%"}}, true, "lab"}, {"guest", {}, true, "lab"}});
  site.submit({.name = "borrower", .count = 8, .group = "guest"});
  site.run_for(11min);
  site.submit({.name = "halves", .count = 2, .cores = 0.5, .group = "owner"});
  site.submit({.name = "whole", .group = "owner"});
  site.run_for(Site::kGrace);
  EXPECT_EQ(site.preempted("borrower"), 2);
  EXPECT_EQ(site.running("halves"), 2);
  EXPECT_EQ(site.running("whole"), 1);
}

TEST(Preemption, StopsNothingUnlessThePreemptorWillFit) {
  Site site;
  site.node({.name = "a", .cores = 4, .memory = kGiB * 16, .owner = kGiB * 8});
  site.node({.name = "b", .cores = 4, .memory = kGiB * 16, .owner = kGiB * 8});
  site.groups({{"owner", {{"cpus", "6"}}}, {"guest", {{"cpus", "2"}}, true}});
  site.submit({.name = "guest", .count = 8, .group = "guest"});
  site.run_for(1h);
  site.submit({.name = "too-wide", .cores = 5, .group = "owner"});
  site.submit({.name = "too-fat", .memory = kGiB * 12, .group = "owner"});
  site.submit({.name = "elsewhere", .group = "owner", .constraints = {.node_name = "c"}});
  site.run_for(1h);
  EXPECT_EQ(site.preempted("guest"), 0);
}

TEST(Preemption, NeverTakesAGroupBelowWhatItIsOwedForATaskThatWouldBorrow) {
  Site site;
  site.node({.name = "a"});
  site.groups(kHalves);
  site.submit({.name = "guest", .count = 8, .group = "guest"});
  site.run_for(1h);
  site.submit({.name = "owner", .cores = 5, .group = "owner"});
  site.submit({.name = "colleague", .group = "guest", .user = "new"});
  site.run_for(1h);
  EXPECT_EQ(site.preempted("guest"), 0);
}

TEST(Preemption, AnOddCoreIsNotFoughtOver) {
  Site site;
  site.node({.name = "a", .cores = 15});
  site.groups(kHalves);
  site.submit({.name = "guest", .count = 100, .group = "guest"});
  site.cycle();
  site.submit({.name = "owner", .count = 100, .group = "owner"});
  site.run_for(48h);
  EXPECT_EQ(site.preempted("guest"), 7);
  EXPECT_EQ(site.preempted("owner"), 0);
}

TEST(Preemption, ASiblingTakesBackQuotaThoughThePoolHasRoom) {
  Site site;
  site.node({.name = "a", .cores = 60});
  site.groups({{"physics", {{"cpus", "20"}}},
               {"hep", {{"cpus", "15"}}, true, "physics"},
               {"lep", {{"cpus", "5"}}, true, "physics"}});
  site.submit({.name = "hep", .count = 100, .group = "hep"});
  site.submit({.name = "bystander", .count = 10});
  site.run_for(1h);
  site.submit({.name = "lep", .count = 100, .group = "lep"});
  site.cycle();
  EXPECT_EQ(site.running("hep") + site.running("lep"), 20);
  site.run_for(1h);
  EXPECT_EQ(site.running("hep"), 15);
  EXPECT_EQ(site.running("lep"), 5);
  EXPECT_EQ(site.preempted("hep"), 5);
  EXPECT_EQ(site.preempted("bystander"), 0);
}

TEST(Preemption, TakesBackADeviceFromTheTaskThatHasIt) {
  Site site;
  site.node({.name = "a", .gpus = 1});
  site.groups({{"ml", {{"cpus", "2"}, {kGpu, "1"}}}});
  site.submit({.name = "borrower", .gpus = 1});
  site.run_for(1h);
  site.submit({.name = "plain", .count = 4});
  site.run_for(1h);
  site.submit({.name = "train", .gpus = 1, .group = "ml"});
  EXPECT_EQ(site.run_until_started("train", 1h), Site::kGrace);
  EXPECT_EQ(site.preempted("plain"), 0);
}

TEST(Preemption, EmptiesTheFixedSlotThatThePreemptorNeeds) {
  Site site;
  site.node({.name = "a",
             .cores = 2,
             .policy = {.slots = {{"small", {.value = 1000}, parse_portion("700Mi")},
                                  {"large", {.value = 1000}, parse_portion("1200Mi")}}}});
  site.groups({{"owner", {{"cpus", "1"}}}});
  site.submit({.name = "in-large"});
  site.run_for(1h);
  site.submit({.name = "in-small", .memory = kMiB * 500});
  site.run_for(1h);
  site.submit({.name = "owner", .group = "owner"});
  EXPECT_EQ(site.run_until_started("owner", 1h), Site::kGrace);
  EXPECT_EQ(site.preempted("in-small"), 0);
}

TEST(Preemption, ABorrowersReservationGivesWayToAGroupBelowItsQuota) {
  Site site = lent_to({{"long", 1}}, 1h);
  site.submit({.name = "wide", .cores = 8, .group = "guest"});
  site.submit({.name = "stream", .count = 1000, .group = "guest", .takes = 1min});
  site.run_for(5min);
  ASSERT_EQ(site.running_on("a"), 1);
  site.submit({.name = "owner", .count = 2, .group = "owner"});
  EXPECT_THAT(site.cycle().preemptions, IsEmpty());
  EXPECT_EQ(site.running("owner"), 2);
}

TEST(Preemption, ATaskThatHasReservedANodeStillPreemptsOnceTheBorrowersAreOldEnough) {
  Site site = lent_to({{"long", 6}}, 1s);
  site.submit({.name = "stream", .count = 1000, .group = "guest", .takes = 1min});
  site.submit({.name = "owner", .cores = 8, .group = "owner"});
  site.run_for(5min);
  ASSERT_FALSE(site.negotiator().reservations().at(0).preempting);
  EXPECT_EQ(site.run_until_started("owner", 1h), 5min - 1s + Site::kGrace);
}

TEST(Preemption, AFixedSlotStaysKeptWhenItsReservationTurnsToPreempting) {
  Site site;
  site.node({.name = "a",
             .policy = {.slots = {{"large", parse_cpu_portion("2"), parse_portion("4Gi")},
                                  {"small", parse_cpu_portion("2"), parse_portion("3Gi"), 2}}}});
  site.groups({{"owner", {{"cpus", "4"}}}, {"guest", {}, true}});
  site.submit({.name = "borrower", .memory = kGiB * 4, .group = "guest"});
  site.cycle();
  site.submit({.name = "preemptor", .count = 2, .memory = kGiB * 4, .group = "owner"});
  site.submit({.name = "stream", .count = 4, .group = "guest", .takes = 1min});
  site.run_for(9min);
  ASSERT_THAT(site.negotiator().reservations(),
              testing::ElementsAre(testing::Field(&Reservation::preempting, false)));
  site.run_for(1min);
  EXPECT_THAT(site.negotiator().reservations(),
              testing::ElementsAre(testing::Field(&Reservation::preempting, true)));
}

TEST(Preemption, SparesATaskThatTheSameCycleHasPlaced) {
  Site site({.min_run_time = 0s});
  site.node({.name = "a"});
  site.groups({{"owner", {{"cpus", "100%"}}}, {"guest", {}, true}});
  site.submit({.name = "first", .count = 4, .group = "guest"});
  site.run_for(1min);
  site.submit({.name = "second", .count = 4, .group = "guest"});
  site.submit({.name = "owner", .cores = 8, .group = "owner"});
  EXPECT_THAT(site.cycle().preemptions, IsEmpty());
  EXPECT_TRUE(site.run_until_started("owner", 1min));
}

TEST(Preemption, ATaskThatAnUnfinishedSearchRuledOutIsTriedAgain) {
  constexpr int kOneSearch = 128;  // The most tasks that one search finds victims for.
  Site site;
  site.node({.name = "a", .cores = kOneSearch, .most_pods = kOneSearch});
  site.node({.name = "b", .cores = 1});
  site.groups({{"owner", {{"cpus", "100%"}}}, {"other", {{"cpus", "1"}}}, {"guest", {}, true}});
  site.submit({.name = "other", .group = "other", .avoid = {"a"}});
  site.submit({.name = "guest", .count = kOneSearch, .group = "guest"});
  site.run_for(1h);
  site.submit({.name = "only-b", .group = "owner", .avoid = {"a"}});
  site.submit({.name = "many", .count = kOneSearch, .group = "owner"});
  site.run_for(1h);
  ASSERT_EQ(site.running("many"), kOneSearch);
  ASSERT_EQ(site.running("only-b"), 0);

  site.groups({{"owner", {{"cpus", "100%"}}}, {"other", {}, true}, {"guest", {}, true}});
  EXPECT_TRUE(site.run_until_started("only-b", 1min));
}

TEST(Preemption, CountsOnAStoppingTaskWhoseGroupIsGone) {
  Site site;
  site.node({.name = "a", .cores = 1});
  site.node({.name = "b", .cores = 1});
  site.groups({{"owner", {{"cpus", "100%"}}}, {"guest", {}, true}, {"gone", {}, true}});
  site.submit({.name = "guest", .group = "guest"});
  site.run_for(1h);
  site.submit({.name = "gone", .group = "gone"});
  site.run_for(1h);
  site.submit({.name = "first", .group = "owner"});
  site.cycle();
  ASSERT_EQ(site.preempted("gone"), 1);

  site.withdraw("first");
  site.groups({{"owner", {{"cpus", "100%"}}}, {"guest", {}, true}});
  site.submit({.name = "second", .group = "owner"});
  EXPECT_EQ(site.run_until_started("second", 1min), Site::kGrace);
  EXPECT_EQ(site.preempted("guest"), 0);
}

TEST(Preemption, ARestartInTheMiddleCostsNoFurtherVictim) {
  Site site;
  site.node({.name = "a"});
  site.groups(kHalves);
  site.submit({.name = "guest", .count = 100, .group = "guest"});
  site.run_for(1h);
  site.submit({.name = "owner", .count = 2, .group = "owner"});
  EXPECT_EQ(site.cycle().preemptions.size(), 2);
  site.restart();
  EXPECT_THAT(site.cycle().preemptions, IsEmpty());
  site.run_for(1h);
  EXPECT_EQ(site.running("owner"), 2);
  EXPECT_EQ(site.preempted("guest"), 2);
}

}  // namespace
}  // namespace slotwarden::negotiator
