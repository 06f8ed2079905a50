#include "operator/queue/dependencies.h"

#include <gmock/gmock.h>

#include <map>

namespace slotwarden::queue {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class After : public testing::Test {
 protected:
  struct Job {
    std::vector<std::string> after;
    JobPhase phase = JobPhase::kIdle;
    std::vector<std::string> completed;
  };

  Dependencies check(const std::string& start) {
    return check_dependencies(start, [this](const std::string& name) -> std::optional<AfterFacts> {
      ++lookups_;
      const auto job = jobs_.find(name);
      if (job == jobs_.end()) return std::nullopt;
      return AfterFacts{job->second.after, job->second.completed, job->second.phase};
    });
  }

  std::string reason(const std::string& name) { return check(name).waiting.value_or(Waiting{}).reason; }

  std::map<std::string, Job> jobs_;
  int lookups_ = 0;
};

TEST_F(After, AJobThatCannotCompleteIsNamedBeforeOneThatIsOnlyLate) {
  jobs_ = {{"last", {{"late", "broken"}}}, {"late", {}}};
  EXPECT_EQ(reason("last"), "DependencyMissing");
  jobs_["broken"].phase = JobPhase::kFailed;
  EXPECT_EQ(reason("last"), "DependencyFailed");
  jobs_["broken"].phase = JobPhase::kCompleted;
  EXPECT_EQ(reason("last"), "Dependency");
  EXPECT_THAT(check("last").completed, ElementsAre("broken"));
}

TEST_F(After, ACompletedJobMayBeDeletedAndIsForgottenOnceNoLongerNamed) {
  jobs_["last"] = {.after = {"gone"}, .completed = {"gone", "dropped"}};
  EXPECT_EQ(check("last").waiting, std::nullopt);
  EXPECT_THAT(check("last").completed, ElementsAre("gone"));
}

TEST_F(After, TheShortestCycleIsNamedOnItsOwnJobsOnly) {
  jobs_ = {{"a", {{"b"}}}, {"b", {{"c", "a"}}}, {"c", {{"a"}}}, {"outside", {{"a"}}}, {"self", {{"self"}}}};
  EXPECT_THAT(check("a").waiting.value_or(Waiting{}).message, HasSubstr(": a -> b -> a."));
  EXPECT_THAT(check("self").waiting.value_or(Waiting{}).message, HasSubstr(": self -> self."));
  EXPECT_EQ(reason("outside"), "Dependency");
}

TEST_F(After, ADenseGraphIsSearchedOnlySoFar) {
  constexpr int kJobs = 5000;
  for (int each = 0; each < kJobs; ++each) {
    Job& job = jobs_[std::to_string(each)];
    for (int later = each + 1; later < std::min(each + 50, kJobs); ++later)
      job.after.push_back(std::to_string(later));
  }
  EXPECT_EQ(reason("0"), "Dependency");
  EXPECT_LT(lookups_, 200);
}

}  // namespace
}  // namespace slotwarden::queue
