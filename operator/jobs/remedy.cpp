#include "operator/jobs/remedy.h"

#include <fmt/core.h>

namespace slotwarden::jobs {

std::string release_command(const ObjectMeta& job) {
  return fmt::format("`kubectl slot release {} -n {}`", job.name, job.ns);
}

std::string remedy_for(const Outcome& outcome, const JobSpec& spec, std::string_view release) {
  if (outcome.reason == Reason::kMemoryLimitExceeded) {
    return fmt::format("Raise spec.memory{} above {} to release it.",
                       spec.retry_memory ? " or retry.memory.max" : "", to_string(outcome.memory));
  }
  if (outcome.reason == Reason::kCannotStart) {
    return fmt::format("Correct spec.template to release it, or mend the cause and run {}.", release);
  }
  if (outcome.code == kCodeJobDuration && !outcome.limit.empty())
    return "Raise spec.maxRuntime to release it.";
  const bool is_runtime = outcome.reason == Reason::kRuntimeExceeded;
  const char* own_part = is_runtime ? "Make it shorter" : "Start fewer processes and threads";
  if (outcome.policy.empty()) return fmt::format("{} or raise that limit, then run {}.", own_part, release);
  return fmt::format("{} and run {}, or have {} raised in the SlotPolicy {}.", own_part, release,
                     is_runtime ? "maxRuntime" : "maxProcesses", outcome.policy);
}

}  // namespace slotwarden::jobs
