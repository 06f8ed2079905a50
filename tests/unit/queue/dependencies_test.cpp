#include "operator/queue/dependencies.h"

#include <gmock/gmock.h>

#include <map>

namespace slotwarden::queue {
namespace {

using testing::ElementsAre;

class After : public testing::Test {
 protected:
  struct Job {
    std::vector<std::string> after;
    JobPhase phase = JobPhase::kIdle;
    std::vector<std::string> completed;
  };

  Dependencies check(const std::string& start) {
    return check_dependencies(start, [this](const std::string& name) -> std::optional<AfterFacts> {
      const auto job = jobs_.find(name);
      if (job == jobs_.end()) return std::nullopt;
      return AfterFacts{job->second.after, job->second.completed, job->second.phase};
    });
  }

  std::string reason(const std::string& name) { return check(name).waiting.value_or(Waiting{}).reason; }

  std::map<std::string, Job> jobs_;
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

TEST_F(After, AJobThatIsSubmittedAgainMustCompleteAgain) {
  jobs_ = {{"last", {.after = {"first"}, .completed = {"first"}}}, {"first", {.phase = JobPhase::kRunning}}};
  EXPECT_EQ(reason("last"), "Dependency");
  EXPECT_THAT(check("last").completed, testing::IsEmpty());
  jobs_["first"].phase = JobPhase::kFailed;
  EXPECT_EQ(reason("last"), "DependencyFailed");
}

}  // namespace
}  // namespace slotwarden::queue
