#include "operator/queue/dependencies.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace slotwarden::queue {
namespace {

bool remembers(const AfterFacts& job, const std::string& name) {
  return std::ranges::find(job.completed, name) != job.completed.end();
}

Waiting wait_for(const std::vector<std::string>& pending) {
  const auto others = std::ssize(pending) - 1;
  return {.reason = "Dependency",
          .message = fmt::format("It runs after the job {}, which has not completed{}.", pending.front(),
                                 others > 0 ? ", and after " + counted(others, "other") : "")};
}

}  // namespace

Dependencies check_dependencies(const std::string& name, const FindJob& find) {
  const AfterFacts job = find(name).value();
  Dependencies result;
  std::vector<std::string> pending;
  for (const std::string& earlier : job.after) {
    const auto found = find(earlier);
    if (found ? found->phase == JobPhase::kCompleted : remembers(job, earlier)) {
      result.completed.push_back(earlier);
    } else if (!found) {
      result.waiting = {
          .reason = "DependencyMissing",
          .message = fmt::format("It runs after the job {}, which does not exist.", printable(earlier)),
          .remedy = "Submit that job, or take it out of spec.after."};
    } else if (found->phase == JobPhase::kFailed) {
      result.waiting = {.reason = "DependencyFailed",
                        .message = fmt::format("It runs after the job {}, which failed.", earlier),
                        .remedy = "Delete that job and submit it again, or take it out of spec.after."};
    } else {
      pending.push_back(earlier);
    }
  }
  if (!result.waiting && !pending.empty()) result.waiting = wait_for(pending);
  return result;
}

}  // namespace slotwarden::queue
