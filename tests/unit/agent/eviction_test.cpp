#include "shim/agent/eviction.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <random>

namespace slotwarden::agent {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(EvictionThresholds, ATaskThatFillsTheNodeToItsReserveIsNotEvicted) {
  for (const Bytes reserve : {kMiB * 256, kMiB * 512, kGiB * 8}) {
    EXPECT_LT(eviction_thresholds(reserve).evict, reserve);
    EXPECT_EQ(eviction_thresholds(reserve).restore, reserve);
  }
}

TEST(EvictionThresholds, TasksAreKilledBeforeKubeletActsWhateverTheReserve) {
  for (const Bytes reserve : {Bytes{}, kMiB * 64, kMiB * 256, kGiB * 8}) {
    const EvictionThresholds thresholds = eviction_thresholds(reserve);
    EXPECT_GT(thresholds.kill, kMiB * 100);
    EXPECT_GT(thresholds.evict, thresholds.kill);
    EXPECT_GT(thresholds.restore, thresholds.evict);
  }
}

TEST(Eviction, GraceShrinksAsTheShortageGrows) {
  const EvictionThresholds thresholds = eviction_thresholds(kMiB * 512);
  EXPECT_EQ(grace_period(kGiB, thresholds, 30s), 30s);
  EXPECT_EQ(grace_period(kMiB * 384, thresholds, 30s), 30s);
  EXPECT_EQ(grace_period(kMiB * 256, thresholds, 30s), 15s);
  EXPECT_EQ(grace_period(kMiB * 128, thresholds, 30s), 0s);
  EXPECT_EQ(grace_period(kMiB * -50, thresholds, 30s), 0s);
}

TEST(Eviction, SamplingQuickensAsTheMarginNarrows) {
  const EvictionThresholds thresholds = eviction_thresholds(kMiB * 512);
  EXPECT_EQ(sampling_interval(kGiB * 64, thresholds), 1s);
  EXPECT_EQ(sampling_interval(thresholds.evict + kMiB * 1000, thresholds), 500ms);
  EXPECT_EQ(sampling_interval(thresholds.evict + kMiB, thresholds), 100ms);
  EXPECT_EQ(sampling_interval(Bytes{}, thresholds), 100ms);
}

TEST(Eviction, NobodyGoesWithoutAShortage) {
  EXPECT_THAT(choose_victims({{"a", kGiB, 1}}, Bytes{}), IsEmpty());
  EXPECT_THAT(choose_victims({}, kGiB), IsEmpty());
}

TEST(Eviction, OfThoseThatSufficeTheOneWithLeastWorkGoes) {
  EXPECT_THAT(choose_victims({{"old", kGiB * 4, 9000}, {"young", kGiB, 60}, {"too-small", kMiB * 100, 1}},
                             kMiB * 500),
              ElementsAre("young"));
}

TEST(Eviction, OneLargeTaskGoesRatherThanTwoSmall) {
  EXPECT_THAT(choose_victims({{"a", kMiB * 300, 1}, {"b", kMiB * 300, 1}, {"large", kGiB, 50}}, kMiB * 500),
              ElementsAre("large"));
}

TEST(Eviction, TheOldestIsSparedWhenTwoOthersWillDo) {
  EXPECT_THAT(
      choose_victims({{"old", kMiB * 400, 9000}, {"a", kMiB * 300, 2}, {"b", kMiB * 200, 1}}, kMiB * 500),
      UnorderedElementsAre("a", "b"));
}

TEST(Eviction, EveryoneGoesWhenEvenThatIsNotEnough) {
  EXPECT_THAT(choose_victims({{"a", kMiB, 1}, {"b", kMiB * 2, 2}}, kGiB), UnorderedElementsAre("a", "b"));
}

// By trying every subset.
size_t fewest_that_suffice(const std::vector<Candidate>& candidates, Bytes shortage) {
  size_t fewest = candidates.size();
  for (unsigned subset = 0; subset < 1U << candidates.size(); ++subset) {
    Bytes sum;
    for (size_t i = 0; i < candidates.size(); ++i) sum += candidates[i].use * ((subset >> i) & 1);
    if (sum >= shortage) fewest = std::min<size_t>(fewest, std::popcount(subset));
  }
  return fewest;
}

TEST(Eviction, OnRandomNodesNoSmallerSetWouldDoAndNoSwapWouldLoseLess) {
  std::mt19937 random(4);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random()) % bound; };
  for (int round = 0; round < 500; ++round) {
    std::vector<Candidate> all;
    Bytes total;
    for (int64_t i = below(8); i >= 0; --i) {
      all.push_back({std::to_string(all.size()), kMiB * (1 + below(20)), static_cast<double>(below(10))});
      total += all.back().use;
    }
    const Bytes shortage{1 + below(total.value)};

    const std::vector<std::string> victims = choose_victims(all, shortage);

    Bytes freed;
    for (const std::string& key : victims) freed += all[std::stoul(key)].use;
    ASSERT_GE(freed, shortage) << round;
    ASSERT_EQ(victims.size(), fewest_that_suffice(all, shortage)) << round;
    for (const Candidate& spared : all) {
      if (std::count(victims.begin(), victims.end(), spared.key) > 0) continue;
      for (const std::string& key : victims) {
        const Candidate& victim = all[std::stoul(key)];
        ASSERT_FALSE(spared.work < victim.work && freed - victim.use + spared.use >= shortage) << round;
      }
    }
  }
}

}  // namespace
}  // namespace slotwarden::agent
