#include "operator/queue/cycles.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "operator/queue/queue.h"

namespace slotwarden::queue {
namespace {

using testing::HasSubstr;

class JobCycles : public testing::Test {
 protected:
  void submit(const std::string& name, std::vector<std::string> after) {
    queue_.set({.meta = {.ns = "lab", .name = name, .uid = name, .generation = ++generation_},
                .spec = {.after = std::move(after)}},
               {});
  }

  Waiting waiting(const std::string& name) {
    queue_.check_dependencies(INT32_MAX);
    return queue_.find("lab/" + name)->dependency().value_or(Waiting{});
  }

  // Asks one Cycles, as a queue does between two changes.
  bool is_on_cycle(int job) {
    const auto find = [this](const std::string& name) {
      ++lookups_;
      return std::optional(queue_.find("lab/" + name)->after_facts());
    };
    return cycles_.waiting_of(std::to_string(job), find).has_value();
  }

  Queue queue_{1000};
  int64_t generation_ = 0;
  Cycles cycles_;
  int lookups_ = 0;
};

TEST_F(JobCycles, TheShortestIsNamedOnItsOwnJobsOnlyUntilItIsBroken) {
  submit("a", {"b"});
  submit("b", {"c", "a"});
  submit("c", {"a"});
  submit("outside", {"a"});
  submit("self", {"self"});
  EXPECT_THAT(waiting("a").message, HasSubstr(": a -> b -> a."));
  EXPECT_THAT(waiting("c").message, HasSubstr(": c -> a -> b -> c."));
  EXPECT_THAT(waiting("self").message, HasSubstr(": self -> self."));
  EXPECT_EQ(waiting("outside").reason, "Dependency");
  submit("b", {"a"});
  EXPECT_EQ(waiting("a").reason, "DependencyCycle");
  EXPECT_EQ(waiting("c").reason, "Dependency");
  submit("b", {"a", "c"});
  EXPECT_EQ(waiting("c").reason, "DependencyCycle");
}

TEST_F(JobCycles, OneOf5000JobsIsFoundForAllByReadingEachOnce) {
  constexpr int kJobs = 5000;
  for (int job = 0; job < kJobs; ++job) submit(std::to_string(job), {std::to_string((job + 1) % kJobs)});
  for (int job = 0; job < kJobs; ++job) ASSERT_TRUE(is_on_cycle(job));
  EXPECT_EQ(lookups_, kJobs);
}

TEST_F(JobCycles, ADenseGraphIsReadOnlySoFar) {
  constexpr int kJobs = 600;
  std::vector<std::string> earlier;
  for (int job = 0; job < kJobs; ++job) {
    submit(std::to_string(job), earlier);
    earlier.insert(earlier.begin(), std::to_string(job));
  }
  EXPECT_FALSE(is_on_cycle(kJobs - 1));
  EXPECT_LT(lookups_, 100);
}

TEST_F(JobCycles, AreThoseOfAPlainSearchInAnyGraph) {
  constexpr int kJobs = 12;
  std::mt19937 random(3);
  for (int graph = 0; graph < 300; ++graph) {
    std::array<std::array<bool, kJobs>, kJobs> reaches{};
    for (int job = 0; job < kJobs; ++job) {
      std::vector<std::string> after;
      for (auto edges = random() % 3; edges > 0; --edges) {
        const auto earlier = random() % kJobs;
        reaches.at(job).at(earlier) = true;
        after.push_back(std::to_string(earlier));
      }
      submit(std::to_string(job), after);
    }
    for (int via = 0; via < kJobs; ++via) {
      for (auto& from : reaches) {
        for (int to = 0; to < kJobs; ++to) from.at(to) |= from.at(via) && reaches.at(via).at(to);
      }
    }
    for (int job = 0; job < kJobs; ++job)
      ASSERT_EQ(waiting(std::to_string(job)).reason == "DependencyCycle", reaches.at(job).at(job));
  }
}

}  // namespace
}  // namespace slotwarden::queue
