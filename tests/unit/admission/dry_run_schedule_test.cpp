#include "operator/admission/dry_run_schedule.h"

#include <gtest/gtest.h>

namespace slotwarden::admission {
namespace {

using namespace std::chrono_literals;

TEST(DryRunSchedule, ThePauseDoublesUpToFiveMinutesUntilSomethingChanges) {
  DryRunSchedule schedule;
  Time now{1000h};
  for (const Duration pause : {1s, 2s, 4s, 8s, 16s, 32s, 64s, 128s, 256s, 300s, 300s}) {
    schedule.back_off("lab/a", now);
    EXPECT_EQ(schedule.next_deadline(), now += pause);
    EXPECT_EQ(schedule.take_next(now), "lab/a");
  }
  schedule.restart("lab/a");
  EXPECT_EQ(schedule.take_next(now += 50ms), "lab/a");
  schedule.back_off("lab/a", now);
  EXPECT_EQ(schedule.next_deadline(), now + 1s);
}

TEST(DryRunSchedule, JobsThatAreDueTogetherTakeTurns) {
  DryRunSchedule schedule;
  const Time now{1000h};
  for (const char* job : {"lab/a", "lab/b", "lab/c"}) schedule.restart(job);
  schedule.forget("lab/c");
  EXPECT_EQ(schedule.take_next(now), "lab/a");
  EXPECT_EQ(schedule.take_next(now + 49ms), std::nullopt);
  EXPECT_EQ(schedule.take_next(now + 50ms), "lab/b");
  EXPECT_EQ(schedule.next_deadline(), std::nullopt);
}

}  // namespace
}  // namespace slotwarden::admission
