#include <gmock/gmock.h>

#include <utility>

#include "tests/unit/negotiator/churn.h"

namespace slotwarden::negotiator {
namespace {

constexpr int kChanges = 25;

TEST(RandomPools, EveryCycleEqualsThatOfThePlainReference) {
  size_t placements = 0;
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site({.min_run_time = 1000h, .reserve_after = 1000h});
    Churn churn(site, seed, {.contended = seed % 4 == 0});
    for (int change = 0; change < kChanges; ++change, churn.change(false)) {
      const reference::World world = site.world();
      const auto expected = in_words(reference::negotiate(world));
      ASSERT_EQ(in_words(site.cycle().placements), expected)
          << "seed " << seed << ", change " << change << in_words(world);
      placements += expected.size();
    }
  }
  EXPECT_GT(placements, seeds() * 10);
}

TEST(RandomPools, PreemptionDiesDownOnceNothingElseChanges) {
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site;
    Churn churn(site, seed, {.contended = seed % 2 == 0});
    for (int change = 0; change < kChanges; ++change, churn.change(false)) site.cycle();
    site.run_for(12h);
    const auto last_id = [&] { return site.tasks().empty() ? 0 : site.tasks().rbegin()->first; };
    site.run_for(24h * 3);
    const TaskId settled = last_id();
    site.run_for(12h);
    ASSERT_EQ(last_id(), settled) << "seed " << seed;
  }
}

TEST(RandomPools, EveryWaitingJobHasAReasonAndIsNamedWhenItChanges) {
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site;
    Churn churn(site, seed);
    std::map<std::string, std::string> told;
    for (int change = 0; change < kChanges; ++change, churn.change(false)) {
      site.cycle();
      const std::vector<std::string> named = site.negotiator().jobs_to_explain(SIZE_MAX);
      for (const Demand& job : site.world().demands) {
        const auto waiting = site.negotiator().explain(job.key());
        ASSERT_EQ(waiting.has_value(), std::ranges::any_of(job.batches, &Batch::count)) << "seed " << seed;
        if (!waiting) continue;
        ASSERT_NE(waiting->reason, "Queued") << "seed " << seed << ", change " << change << ", " << job.name;
        ASSERT_NE(waiting->message, "") << "seed " << seed;
        if (std::exchange(told[job.key()], waiting->reason) == waiting->reason) continue;
        ASSERT_THAT(named, testing::Contains(job.key())) << "seed " << seed << ", change " << change;
      }
    }
  }
}

}  // namespace
}  // namespace slotwarden::negotiator
