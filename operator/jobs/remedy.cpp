#include "operator/jobs/remedy.h"

#include <fmt/core.h>

namespace slotwarden::jobs {

std::string remedy_for(const Outcome& outcome, const JobSpec& spec) {
  if (outcome.reason == Reason::kMemoryLimitExceeded) {
    return fmt::format("Raise spec.memory{} above {} to release it.",
                       spec.retry_memory ? " or retry.memory.max" : "", to_string(outcome.memory));
  }
  if (outcome.reason == Reason::kCannotStart) {
    return "Correct spec.template to release it, or mend the cause and run `kubectl slot release`.";
  }
  if (outcome.code == kCodeJobDuration && !outcome.limit.empty())
    return "Raise spec.maxRuntime to release it.";
  const bool is_runtime = outcome.reason == Reason::kRuntimeExceeded;
  const char* own_part = is_runtime ? "Make it shorter" : "Start fewer processes and threads";
  if (outcome.policy.empty())
    return fmt::format("{} or raise that limit, then run `kubectl slot release`.", own_part);
  return fmt::format("{} and run `kubectl slot release`, or have {} raised in the SlotPolicy {}.", own_part,
                     is_runtime ? "maxRuntime" : "maxProcesses", outcome.policy);
}

}  // namespace slotwarden::jobs
