#include "operator/controller/clock.h"

#include <gtest/gtest.h>

namespace slotwarden::controller {
namespace {

using namespace std::chrono_literals;

TEST(Clock, RunsAtHalfSpeedAfterTheTimeIsSetBackUntilTheyAgree) {
  const Time noon{1000h};
  const std::chrono::steady_clock::time_point started{1h};
  Clock clock;
  EXPECT_EQ(clock.now(noon, started), noon);
  EXPECT_EQ(clock.now(noon + 10s - 1min, started + 10s), noon + 5s);
  EXPECT_EQ(clock.now(noon + 3min - 1min, started + 3min), noon + 2min);
}

}  // namespace
}  // namespace slotwarden::controller
