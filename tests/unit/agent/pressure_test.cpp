#include "shim/agent/pressure.h"

#include <gmock/gmock.h>

namespace slotwarden::agent {
namespace {

class Pressure : public testing::Test {
 protected:
  // What happens in each second.
  struct Rates {
    double stall = 0;
    int64_t reclaimed_for_node = 0;
    int64_t reclaimed_within_limits = 0;
    Bytes swapped;
  };

  void pass(int seconds, Rates rates) {
    for (; seconds > 0; --seconds) {
      now += std::chrono::seconds(1);
      stats.memory_stall = rates.stall;
      stats.reclaimed_for_node += rates.reclaimed_for_node;
      stats.reclaimed += rates.reclaimed_for_node + rates.reclaimed_within_limits;
      stats.swapped += rates.swapped;
      tracker.add(now, stats);
    }
  }

  runtime::Clock::time_point now;
  PressureStats stats{.cpu_stall = 99, .reclaimed = 5000, .reclaimed_for_node = 5000, .swapped = kGiB * 4};
  PressureTracker tracker;
};

TEST_F(Pressure, ABusyProcessorIsReportedAndClosesNothing) {
  pass(5, {});
  EXPECT_EQ(tracker.pressure().cpu, 99);
  EXPECT_FALSE(tracker.pressure().high);
}

TEST_F(Pressure, AThrashingNodeClosesUntilItHasCalmedWell) {
  pass(5, {.stall = 20, .reclaimed_for_node = 1000});
  EXPECT_FALSE(tracker.pressure().high);
  pass(1, {.stall = 45, .reclaimed_for_node = 1000});
  EXPECT_TRUE(tracker.pressure().high);
  EXPECT_THAT(tracker.pressure().message, testing::HasSubstr("45%"));
  pass(5, {.stall = 20, .reclaimed_for_node = 1000});
  EXPECT_TRUE(tracker.pressure().high);
  pass(1, {.stall = 10, .reclaimed_for_node = 1000});
  EXPECT_EQ(tracker.pressure(), (NodePressure{.memory = 10, .cpu = 99}));
}

TEST_F(Pressure, ATaskThrashingWithinItsLimitClosesNothing) {
  pass(20, {.stall = 90, .reclaimed_within_limits = 50000});
  EXPECT_FALSE(tracker.pressure().high);
}

TEST_F(Pressure, NorDoesItOnANodeThatIsRecyclingSomePageCache) {
  pass(20, {.stall = 90, .reclaimed_for_node = 2000, .reclaimed_within_limits = 50000});
  EXPECT_FALSE(tracker.pressure().high);
}

TEST_F(Pressure, AShortageThatIsOverIsNotHeldAgainstTheNode) {
  pass(5, {.stall = 90, .reclaimed_for_node = 1000});
  pass(11, {.stall = 90});
  EXPECT_FALSE(tracker.pressure().high);
}

TEST_F(Pressure, WhatAShortageSwapsOutCountsForAMinute) {
  pass(2, {});
  EXPECT_EQ(tracker.recently_swapped(), Bytes{});
  pass(10, {.reclaimed_for_node = 1000, .swapped = kMiB * 10});
  EXPECT_EQ(tracker.recently_swapped(), kMiB * 100);
  pass(3, {.swapped = kMiB * -10});
  EXPECT_EQ(tracker.recently_swapped(), kMiB * 70);
  pass(60, {});
  EXPECT_EQ(tracker.recently_swapped(), Bytes{});
}

TEST_F(Pressure, WhatATaskSwapsWithinItsLimitDoesNotCount) {
  pass(10, {.reclaimed_within_limits = 1000, .swapped = kMiB * 10});
  EXPECT_EQ(tracker.recently_swapped(), Bytes{});
}

}  // namespace
}  // namespace slotwarden::agent
