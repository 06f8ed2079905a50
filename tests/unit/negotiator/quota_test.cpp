#include <gmock/gmock.h>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

using testing::HasSubstr;

class QuotaOfFive : public testing::TestWithParam<int> {
 protected:
  QuotaOfFive() {
    site.node({.name = "a", .cores = 10});
    site.node({.name = "b", .cores = 10});
    site.groups({{"physics", {{"cpus", "5"}}}});
    for (int each = 0; each < GetParam(); ++each) {
      for (const std::string user : {"alice", "bob"}) {
        site.submit({.name = user + std::to_string(each), .group = "physics", .user = user});
      }
    }
  }

  int running(const std::string& user) {
    return static_cast<int>(std::ranges::count_if(
        site.tasks(), [&](const auto& task) { return task.second.job.starts_with(user); }));
  }

  Site site;
};

TEST_P(QuotaOfFive, RunsThreeAndTwoWithAtMostTwoRejections) {
  const Decisions first = site.cycle();
  EXPECT_EQ(first.placements.size(), 5);
  EXPECT_LE(first.rejections, 2);
  EXPECT_EQ(running("alice"), 3);
  EXPECT_EQ(running("bob"), 2);

  site.pass(1min);
  site.finish_one("bob0");
  const Decisions second = site.cycle();
  EXPECT_EQ(second.placements.size(), 1);
  EXPECT_LE(second.rejections, 2);
}

INSTANTIATE_TEST_SUITE_P(JobsEach, QuotaOfFive, testing::Values(10, 10'000));

TEST(Quota, TheOddSlotAlternates) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"physics", {{"cpus", "5"}}}});
  for (const char* user : {"alice", "bob"}) {
    site.submit({.name = user, .count = 1000, .group = "physics", .user = user, .takes = 10min});
  }
  int alice_had_it = 0;
  int changes = 0;
  for (int round = 0, before = 3; round < 40; ++round) {
    site.run_for(10min);
    const int alice = site.running("alice");
    ASSERT_THAT(alice, testing::AnyOf(2, 3));
    ASSERT_EQ(alice + site.running("bob"), 5);
    alice_had_it += alice - 2;
    changes += alice != before ? 1 : 0;
    before = alice;
  }
  EXPECT_NEAR(alice_had_it, 20, 1);
  EXPECT_GE(changes, 30);
}

TEST(Quota, ALargeJobFirstInLineNeitherBlocksTheSmallOnesNorStarves) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"physics", {{"cpus", "5"}}}});
  site.submit({.name = "earlier", .count = 2, .group = "physics", .takes = 7min});
  site.cycle();
  site.submit({.name = "large", .cores = 4, .group = "physics", .takes = 10min});
  site.submit({.name = "small", .count = 100'000, .group = "physics", .takes = 10min});
  site.cycle();
  EXPECT_EQ(site.running("small"), 3);
  EXPECT_EQ(site.why("large").message,
            "each task needs 4 cpus; group physics uses 5 cpus of its quota of 5 cpus");

  EXPECT_EQ(site.run_until_started("large", 24h), 10min);
  site.run_for(11min);
  EXPECT_EQ(site.running("small"), 5);
}

TEST(Quota, SmallJobsThatArriveOneByOneAlsoPassTheLargeOne) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"physics", {{"cpus", "5"}}}});
  site.submit({.name = "earlier", .count = 2, .group = "physics"});
  site.submit({.name = "large", .cores = 4, .group = "physics"});
  site.run_for(1h);
  for (const char* name : {"x", "y", "z"}) {
    site.submit({.name = name, .group = "physics"});
    site.run_for(1s);
    EXPECT_EQ(site.running(name), 1);
  }
}

// How many one-core tasks each of the named groups runs when all of them want more than there is.
std::vector<int> shares_of(double cores, const std::vector<GroupSketch>& groups,
                           const std::vector<std::string>& busy) {
  Site site;
  site.node({.name = "a", .cores = cores});
  site.groups(groups);
  for (const std::string& name : busy) site.submit({.name = name, .count = 1000, .group = name});
  site.cycle();
  std::vector<int> shares;
  shares.reserve(busy.size());
  for (const std::string& name : busy) shares.push_back(site.running(name));
  return shares;
}

TEST(Quota, AbsoluteQuotasAreScaledDownAndNeverUp) {
  const std::vector<GroupSketch> groups{{"a", {{"cpus", "20"}}}, {"b", {{"cpus", "10"}}}};
  EXPECT_EQ(shares_of(15, groups, {"a", "b"}), (std::vector{10, 5}));
  EXPECT_EQ(shares_of(60, groups, {"a", "b"}), (std::vector{20, 10}));
  EXPECT_EQ(shares_of(60, groups, {"a", "b", "default"}), (std::vector{20, 10, 30}));
}

TEST(Quota, AParentThatRefusesSurplusCapsItsChildren) {
  const std::vector<GroupSketch> groups{{"physics", {{"cpus", "20"}}},
                                        {"hep", {{"cpus", "15"}}, true, "physics"},
                                        {"lep", {{"cpus", "5"}}, true, "physics"}};
  EXPECT_EQ(shares_of(60, groups, {"hep", "lep"}), (std::vector{15, 5}));
  EXPECT_EQ(shares_of(60, groups, {"hep"}), std::vector{20});
  EXPECT_EQ(shares_of(60, groups, {"lep"}), std::vector{20});
}

TEST(Quota, PercentagesAreOfWhatAbsoluteQuotasLeave) {
  EXPECT_EQ(shares_of(50, {{"a", {{"cpus", "10"}}}, {"b", {{"cpus", "75%"}}}}, {"a", "b", "default"}),
            (std::vector{10, 30, 10}));
  EXPECT_EQ(shares_of(30, {{"a", {{"cpus", "100%"}}}, {"b", {{"cpus", "50%"}}}}, {"a", "b"}),
            (std::vector{20, 10}));
}

TEST(Quota, NoCoreIsLostToFractions) {
  const std::vector<GroupSketch> thirds{
      {"a", {{"cpus", "10"}}}, {"b", {{"cpus", "10"}}}, {"c", {{"cpus", "10"}}}};
  EXPECT_EQ(shares_of(10, thirds, {"a", "b", "c"}), (std::vector{4, 3, 3}));
  EXPECT_EQ(shares_of(15, {{"a", {{"cpus", "50%"}}}, {"b", {{"cpus", "50%"}}}}, {"a", "b"}),
            (std::vector{8, 7}));
}

TEST(Quota, OnlyAFractionThatNobodyWroteIsRoundedUp) {
  EXPECT_EQ(shares_of(15, {{"a", {{"cpus", "2500m"}}}}, {"a"}), std::vector{2});
  Site site;
  site.node({.name = "a", .cores = 15});
  site.groups({{"half", {{"cpus", "50%"}}}});
  site.submit({.name = "fine", .count = 100, .cores = 0.5, .group = "half"});
  EXPECT_EQ(site.cycle().placements.size(), 15);
}

TEST(Quota, SurplusGoesToSiblingsFirstAndInProportionToQuota) {
  EXPECT_EQ(shares_of(60, {{"a", {{"cpus", "20"}}, true}, {"b", {{"cpus", "10"}}, true}}, {"a", "b"}),
            (std::vector{40, 20}));
  const std::vector<GroupSketch> tree{{"physics", {{"cpus", "20"}}, true},
                                      {"hep", {{"cpus", "15"}}, true, "physics"},
                                      {"lep", {{"cpus", "5"}}, true, "physics"},
                                      {"bio", {{"cpus", "10"}}, true}};
  EXPECT_EQ(shares_of(30, tree, {"lep", "bio"}), (std::vector{20, 10}));
  EXPECT_EQ(shares_of(30, tree, {"bio"}), std::vector{30});
}

TEST(Quota, AParentsOwnJobsHaveWhatItsChildrenWereNotGiven) {
  EXPECT_EQ(shares_of(60, {{"physics", {{"cpus", "20"}}}, {"hep", {{"cpus", "15"}}, true, "physics"}},
                      {"physics", "hep"}),
            (std::vector{5, 15}));
}

TEST(Quota, AGroupWithoutAQuotaRunsOnSurplusOnly) {
  EXPECT_EQ(shares_of(8, {{"scavenger", {}, true}}, {"scavenger"}), std::vector{8});
  EXPECT_EQ(shares_of(8, {{"scavenger", {}, true}}, {"scavenger", "default"}), (std::vector{0, 8}));
  EXPECT_EQ(shares_of(8, {{"closed"}}, {"closed"}), std::vector{0});
}

TEST(Quota, AnEmptyObjectForTheDefaultGroupChangesNothing) {
  const GroupSketch other{"a", {{"cpus", "6"}}, true};
  EXPECT_EQ(shares_of(8, {other, {"default", {}, true}}, {"a", "default"}), (std::vector{6, 2}));
  EXPECT_EQ(shares_of(8, {other, {"default", {}, true}}, {"default"}), std::vector{8});
  EXPECT_EQ(shares_of(8, {other, {"default", {}, false}}, {"default"}), std::vector{2});
}

TEST(Quota, MemoryAndDevicesAreCappedToo) {
  Site site;
  site.node({.name = "a", .cores = 64, .gpus = 8});
  site.groups({{"mem", {{"cpus", "20"}, {"memory", "10Gi"}}}, {"ml", {{"cpus", "20"}, {kGpu, "25%"}}}});
  site.submit({.name = "mem", .count = 20, .memory = kGiB * 4, .group = "mem"});
  site.submit({.name = "train", .count = 20, .gpus = 1, .group = "ml"});
  site.submit({.name = "prepare", .count = 5, .group = "ml"});
  site.cycle();
  EXPECT_EQ(site.running("mem"), 2);
  EXPECT_EQ(site.running("train"), 2);
  EXPECT_EQ(site.running("prepare"), 5);
  EXPECT_THAT(site.why("train").message, HasSubstr("uses 2 nvidia.com/gpu of its quota of 2"));
}

TEST(Quota, ThePoolIsTheNodesThatTakeTasksLessOtherPods) {
  Site site;
  site.groups({{"half", {{"cpus", "50%"}}}});
  site.node({.name = "a", .cores = 10, .daemons = {kCore * 2}});
  site.node({.name = "b", .cores = 10});
  EXPECT_EQ(site.status("half").quota.cpus, kCore * 9);

  site.submit({.name = "job", .cores = 9, .group = "half"});
  site.cycle();
  site.node({.name = "b", .cores = 10, .cordoned = true});
  EXPECT_EQ(site.status("half").quota.cpus, MilliCpu{8500});
  site.finish_one("job");
  EXPECT_EQ(site.status("half").quota.cpus, kCore * 4);
}

TEST(Quota, ADeviceThatAClosedNodeHasLostCountsWhileATaskHoldsIt) {
  Site site;
  site.groups({{"ml", {{"cpus", "4"}, {kGpu, "100%"}}}});
  site.node({.name = "a", .gpus = 1});
  site.submit({.name = "train", .gpus = 1, .group = "ml"});
  site.cycle();
  site.node({.name = "a", .cordoned = true});
  EXPECT_EQ(site.status("ml").quota.extended, site.status("ml").use.extended);
}

TEST(Quota, BadGroupsAreReportedAndStopNothingElse) {
  Site site;
  site.node({.name = "a"});
  site.groups({{"egg", {{"cpus", "4"}}, false, "hen"},
               {"hen", {{"cpus", "4"}}, false, "egg"},
               {"orphan", {{"cpus", "4"}}, false, "gone"},
               {.name = "private", .quota = {{"cpus", "1"}}, .namespaces = {{"cms"}}}});
  for (const char* group : {"egg", "orphan", "private", "typo", "default"}) {
    site.submit({.name = group, .count = 8, .group = group});
  }
  site.cycle();
  EXPECT_EQ(site.running("default"), 8);
  EXPECT_EQ(site.status("egg").problem, "its parents form a cycle: egg -> hen -> egg");
  EXPECT_EQ(site.why("egg").reason, "InvalidGroup");
  EXPECT_THAT(site.why("orphan").message, HasSubstr("the parent of orphan is gone"));
  EXPECT_EQ(site.why("private").message, "group private does not list the namespace lab");
  EXPECT_EQ(site.why("typo").reason, "UnknownGroup");

  site.groups({{"typo", {{"cpus", "4"}}}});
  site.finish_one("default");
  site.cycle();
  EXPECT_EQ(site.running("typo"), 1);
}

TEST(Quota, AChainOfGroupsPastTheLimitIsAProblem) {
  std::vector<GroupSketch> chain{{"0", {{"cpus", "1"}}}};
  for (int depth = 1; depth < 40; ++depth) {
    chain.push_back({std::to_string(depth), {{"cpus", "1"}}, false, std::to_string(depth - 1)});
  }
  EXPECT_EQ(shares_of(8, chain, {"31", "32"}), (std::vector{1, 0}));
}

TEST(Quota, StatusShowsQuotaUseDemandAndSubmitters) {
  Site site;
  site.node({.name = "a", .cores = 20});
  site.groups({{"physics", {{"cpus", "8"}}},
               {.name = "hep", .quota = {{"cpus", "50%"}}, .parent = "physics", .weights = {{"cms", 3}}}});
  site.submit({.name = "x", .count = 10, .group = "hep", .ns = "atlas", .user = "alice"});
  site.submit({.name = "y", .count = 10, .group = "hep", .ns = "cms", .max_running = 5});
  site.cycle();

  const GroupStatus hep = site.status("hep");
  EXPECT_EQ(hep.quota.cpus, kCore * 4);
  EXPECT_EQ(hep.use, (Resources{kCore * 4, kGiB * 4}));
  EXPECT_EQ(hep.demand, (Resources{kCore * 11, kGiB * 11}));
  EXPECT_THAT(hep.submitters,
              testing::ElementsAre(SubmitterStatus{"atlas", "alice", 1, 1, 9, {kCore, kGiB}, 0, 0.25, 1},
                                   SubmitterStatus{"cms", "", 3, 3, 2, {kCore * 3, kGiB * 3}, 0, 0.75, 2}));
  EXPECT_EQ(site.status("physics").demand, hep.demand);
  EXPECT_EQ(site.status("physics").use, hep.use);
  EXPECT_EQ(site.status("default").quota.cpus, kCore * 12);
}

}  // namespace
}  // namespace slotwarden::negotiator
