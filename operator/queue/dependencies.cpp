#include "operator/queue/dependencies.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "common/base/text.h"

namespace slotwarden::queue {
namespace {

// A cycle that takes more searching is reported as an ordinary wait, so that no graph can stall the operator.
constexpr size_t kMostEdgesSearched = 2000;

bool still_needs(const AfterFacts& job, const std::string& name) {
  return std::ranges::find(job.completed, name) == job.completed.end();
}

// "a -> b -> a", for the shortest way from the job back to itself.
std::optional<std::string> find_cycle(const std::string& start, const FindJob& find) {
  std::map<std::string, std::string> reached_from;
  size_t edges = 0;
  for (std::deque<std::string> next{start}; !next.empty() && edges < kMostEdgesSearched; next.pop_front()) {
    const auto job = find(next.front());
    if (!job || job->phase == JobPhase::kCompleted || job->phase == JobPhase::kFailed) continue;
    edges += job->after.size();
    for (const std::string& name : job->after) {
      if (!still_needs(*job, name)) continue;
      if (name == start) {
        std::string path = name;
        for (std::string step = next.front(); step != name; step = reached_from.at(step))
          path.insert(0, step + " -> ");
        return shortened(fmt::format("{} -> {}", name, path), 600);
      }
      if (reached_from.emplace(name, next.front()).second) next.push_back(name);
    }
  }
  return std::nullopt;
}

Waiting wait_for(const std::vector<std::string>& pending, const std::string& name, const FindJob& find) {
  if (const auto cycle = find_cycle(name, find)) {
    return {.reason = "DependencyCycle",
            .message = fmt::format("spec.after forms a cycle: {}.", *cycle),
            .remedy = "Take one of these jobs out of another's spec.after."};
  }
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
    if (!still_needs(job, earlier) || (found && found->phase == JobPhase::kCompleted)) {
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
  if (!result.waiting && !pending.empty()) result.waiting = wait_for(pending, name, find);
  return result;
}

}  // namespace slotwarden::queue
