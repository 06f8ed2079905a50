#include "operator/queue/usage.h"

#include <gmock/gmock.h>

#include "operator/queue/tasks.h"

namespace slotwarden::queue {
namespace {

using namespace std::chrono_literals;

TEST(Usage, CountsRequeuedRetriedAndHeldAttemptsApartFromThoseThatFinishATask) {
  Tasks tasks({.memory = kMiB * 64, .retry_failures = 1}, {}, 1000);
  const auto run = [&](Reason reason, int64_t peak, Duration time) {
    tasks.record(tasks.start(tasks.batches().at(0).key).task,
                 {.reason = reason,
                  .memory = kMiB * 64,
                  .usage = {.peak_memory = kMiB * peak,
                            .high_water_memory = kMiB * (peak + 1),
                            .cpu_time = time / 2,
                            .run_time = time}});
    tasks.release_all();
    tasks.begin_store();
    tasks.end_store();
  };
  run(Reason::kEvicted, 40, 100s);
  run(Reason::kHeldByUser, 10, 20s);
  run(Reason::kFailed, 10, 4s);
  run(Reason::kMemoryLimitExceeded, 63, 2s);
  run(Reason::kSucceeded, 30, 10s);
  EXPECT_EQ(tasks.status().usage, (JobUsage{.finishing = {1, kMiB * 30, 5s, 10s},
                                            .others = {4, kMiB * 63, 63s, 126s},
                                            .high_water_memory = kMiB * 64,
                                            .high_water_attempts = 5,
                                            .largest_slot = kMiB * 64,
                                            .exceeded_memory = kMiB * 64}));
}

TEST(Usage, NotesAKillForMemoryEvenIfTheTaskNeverRanOrThenSucceeded) {
  JobUsage usage;
  add_usage(usage, {.reason = Reason::kRejected, .memory = kGiB}, Fate::kRequeued);
  EXPECT_EQ(usage, JobUsage{});
  add_usage(usage, {.reason = Reason::kMemoryLimitExceeded, .memory = kGiB}, Fate::kHeld);
  EXPECT_EQ(usage, JobUsage{.exceeded_memory = kGiB});
  add_usage(usage,
            {.reason = Reason::kSucceeded, .memory = kGiB * 2, .usage = {.run_time = 1s, .oom_killed = true}},
            Fate::kSucceeded);
  EXPECT_EQ(usage.exceeded_memory, kGiB * 2);
}

}  // namespace
}  // namespace slotwarden::queue
