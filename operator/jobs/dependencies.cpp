#include "operator/jobs/dependencies.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "common/base/text.h"

namespace slotwarden::jobs {
namespace {

// A cycle that takes more searching is reported as an ordinary wait, so that no graph can stall the operator.
constexpr size_t kMostEdgesSearched = 2000;

bool still_needs(const Job& job, const std::string& name) {
  return std::ranges::find(job.after_completed, name) == job.after_completed.end();
}

// "a -> b -> a", for the shortest way from the job back to itself.
std::optional<std::string> find_cycle(const Job& job, const JobMap& jobs) {
  std::map<std::string, std::string> reached_from;
  size_t edges = 0;
  for (std::deque<const Job*> next{&job}; !next.empty() && edges < kMostEdgesSearched; next.pop_front()) {
    const Job& each = *next.front();
    edges += each.spec().after.size();
    for (const std::string& name : each.spec().after) {
      const auto found = jobs.find(job.meta.ns + "/" + name);
      if (found == jobs.end() || found->second.stored.finished || !still_needs(each, name)) continue;
      if (name == job.meta.name) {
        std::string path = name;
        for (std::string step = each.meta.name; step != name; step = reached_from.at(step))
          path.insert(0, step + " -> ");
        return shortened(fmt::format("{} -> {}", name, path), 600);
      }
      if (reached_from.emplace(name, each.meta.name).second) next.push_back(&found->second);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Waiting> check_dependencies(Job& job, const JobMap& jobs) {
  const std::vector<std::string>& after = job.spec().after;
  std::erase_if(job.after_completed,
                [&](const auto& name) { return std::ranges::find(after, name) == after.end(); });

  std::optional<Waiting> hopeless;
  std::vector<std::string> pending;
  for (const std::string& name : after) {
    if (!still_needs(job, name)) continue;
    const auto found = jobs.find(job.meta.ns + "/" + name);
    if (found == jobs.end()) {
      hopeless = {.reason = "DependencyMissing",
                  .message = fmt::format("It runs after the job {}, which does not exist.", printable(name)),
                  .remedy = "Submit that job, or take it out of spec.after."};
    } else if (found->second.stored.phase == JobPhase::kFailed) {
      hopeless = {.reason = "DependencyFailed",
                  .message = fmt::format("It runs after the job {}, which failed.", name),
                  .remedy = "Delete that job and submit it again, or take it out of spec.after."};
    } else if (found->second.stored.phase == JobPhase::kCompleted) {
      job.after_completed.push_back(name);
    } else {
      pending.push_back(name);
    }
  }
  if (hopeless || pending.empty()) return hopeless;
  if (const auto cycle = find_cycle(job, jobs)) {
    return Waiting{.reason = "DependencyCycle",
                   .message = fmt::format("spec.after forms a cycle: {}.", *cycle),
                   .remedy = "Take one of these jobs out of another's spec.after."};
  }
  const auto others = static_cast<int64_t>(pending.size()) - 1;
  return Waiting{
      .reason = "Dependency",
      .message = fmt::format("It runs after the job {}, which has not completed{}.", pending.front(),
                             others > 0 ? ", and after " + counted(others, "other") : "")};
}

}  // namespace slotwarden::jobs
