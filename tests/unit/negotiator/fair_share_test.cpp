#include <gmock/gmock.h>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

class Weights : public testing::TestWithParam<int> {};

TEST_P(Weights, OneAndThreeGetAQuarterAndThreeQuartersOverDays) {
  Site site;
  site.node({.name = "a", .cores = static_cast<double>(GetParam())});
  site.groups({{.name = "default", .surplus = true, .weights = {{"heavy", 3}}}});
  site.submit({.name = "light", .count = 1'000'000, .ns = "light", .takes = 97min});
  site.submit({.name = "heavy", .count = 1'000'000, .ns = "heavy", .takes = 151min});
  site.run_for(24h * 5);
  EXPECT_NEAR(site.work_done("light") / (site.work_done("light") + site.work_done("heavy")), 0.25, 0.02);
}

INSTANTIATE_TEST_SUITE_P(Cores, Weights, testing::Values(10, 17, 32));

// A pool of 16 cores that "old" has had to itself for a day.
Site after_a_heavy_day() {
  Site site;
  site.node({.name = "a", .cores = 16});
  site.groups({{.name = "default", .surplus = true}});
  site.submit({.name = "old", .count = 1'000'000, .user = "old", .takes = 1h});
  site.run_for(24h - 1s);
  return site;
}

TEST(FairShare, YesterdaysHeavyUserYieldsToANewcomerAndThenTheyEvenOut) {
  Site site = after_a_heavy_day();
  site.submit({.name = "new", .count = 1'000'000, .user = "new", .takes = 1h});
  site.run_for(2h);
  EXPECT_GE(site.running("new"), 14);
  site.run_for(24h * 2);
  EXPECT_NEAR(site.running("new"), 8, 1);
}

TEST(FairShare, PastUseSurvivesARestart) {
  Site site = after_a_heavy_day();
  site.restart();
  site.submit({.name = "new", .count = 1'000'000, .user = "new", .takes = 1h});
  site.run_for(2h);
  EXPECT_GE(site.running("new"), 14);
}

TEST(FairShare, PastUseHalvesEachDayAndIsForgottenInTheEnd) {
  Site site = after_a_heavy_day();
  site.withdraw("old");
  site.run_for(1s);
  EXPECT_NEAR(site.status("default").submitters.at(0).past_use, 8, 1e-6);
  site.run_for(24h);
  EXPECT_NEAR(site.status("default").submitters.at(0).past_use, 4, 1e-6);
  site.run_for(24h * 14);
  EXPECT_THAT(site.status("default").submitters, testing::IsEmpty());
}

TEST(FairShare, StoredUseDecaysForTheTimeThatTheOperatorWasAway) {
  const Time stored{100h};
  QuotaGroup group = group_from({.name = "default", .surplus = true});
  group.status = {.submitters = {{.ns = "lab", .past_use = 8}}, .as_of = stored};
  Negotiator negotiator;
  negotiator.set_groups({group});
  EXPECT_DOUBLE_EQ(negotiator.group_statuses(stored + 48h).at("default").submitters.at(0).past_use, 2);
  // The status that comes back from the API is not added a second time.
  negotiator.set_groups({group});
  EXPECT_DOUBLE_EQ(negotiator.group_statuses(stored + 48h).at("default").submitters.at(0).past_use, 2);
}

TEST(FairShare, AMemoryHeavyTaskIsChargedForItsMemory) {
  Site site;
  site.node({.name = "a", .cores = 16, .memory = kGiB * 64});
  site.submit({.name = "lean", .count = 100, .memory = kGiB, .ns = "lean"});
  site.submit({.name = "fat", .count = 100, .memory = kGiB * 16, .ns = "fat"});
  site.cycle();
  EXPECT_EQ(site.running("fat"), 3);  // Each counts as four cores.
  EXPECT_EQ(site.running("lean"), 13);
}

TEST(FairShare, MoreUsersDivideOnlyTheirOwnNamespacesShare) {
  Site site;
  site.node({.name = "a", .cores = 16});
  site.groups({{.name = "default", .surplus = true, .weights = {{"crowd/x", 2}}}});
  site.submit({.name = "alone", .count = 100, .ns = "alone"});
  for (const char* user : {"x", "y", "z"})
    site.submit({.name = user, .count = 100, .ns = "crowd", .user = user});
  site.cycle();
  EXPECT_EQ(site.running("alone"), 8);
  EXPECT_EQ(site.running("x"), 4);
  EXPECT_EQ(site.running("y"), 2);
}

TEST(FairShare, PriorityOrdersOnlyASubmittersOwnJobs) {
  Site site;
  site.node({.name = "a", .cores = 4});
  site.submit({.name = "early", .count = 4, .user = "alice"});
  site.submit({.name = "urgent", .count = 4, .user = "alice", .priority = 1000});
  site.submit({.name = "other", .count = 4, .user = "bob"});
  site.cycle();
  EXPECT_EQ(site.running("urgent"), 2);
  EXPECT_EQ(site.running("other"), 2);
  const Standing standing = site.negotiator().standing("lab/early").value();
  EXPECT_EQ(standing.jobs_ahead, 1);
  EXPECT_EQ(standing.tasks_ahead, 2);
}

}  // namespace
}  // namespace slotwarden::negotiator
