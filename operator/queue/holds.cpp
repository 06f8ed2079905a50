#include "operator/queue/holds.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"
#include "operator/queue/sizing.h"

namespace slotwarden::queue {

std::string template_digest(const JobSpec& spec) {
  return fmt::format("{:016x}",
                     stable_hash(fmt::format("{} {} {}", spec.cpus.value, spec.memory.value, spec.pod.json)));
}

bool is_raised(const Hold& hold, const JobSpec& spec, const std::vector<SlotPolicy>& policies) {
  if (hold.limit.empty()) return false;
  try {
    if (hold.reason == Reason::kCannotStart || hold.reason == Reason::kDiskLimitExceeded)
      return hold.limit != template_digest(spec);
    if (hold.reason == Reason::kMemoryLimitExceeded)
      return size_after(spec, parse_bytes(hold.limit)).has_value();
    if (hold.code == kCodeJobDuration)
      return !spec.max_runtime || *spec.max_runtime > parse_duration(hold.limit);
    if (hold.policy.empty()) return false;
    const auto policy =
        std::ranges::find(policies, hold.policy, [](const SlotPolicy& each) { return each.meta.name; });
    if (policy == policies.end()) return true;
    const PolicySpec& limits = policy->spec;
    return hold.reason == Reason::kRuntimeExceeded
               ? !limits.max_runtime || *limits.max_runtime > parse_duration(hold.limit)
               : !limits.max_processes || *limits.max_processes > parse_count(hold.limit);
  } catch (const Error&) {
    return false;  // Someone has edited the limit. A release by hand still works.
  }
}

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
  if (outcome.reason == Reason::kDiskLimitExceeded) {
    return fmt::format("Raise that limit in spec.template to release it, or have it write less and run {}.",
                       release);
  }
  if (outcome.code == kCodeJobDuration && !outcome.limit.empty())
    return "Raise spec.maxRuntime to release it.";
  const bool is_runtime = outcome.reason == Reason::kRuntimeExceeded;
  const char* own_part = is_runtime ? "Make it shorter" : "Start fewer processes and threads";
  if (outcome.policy.empty() && !is_runtime) {
    return fmt::format("{}, or have a SlotPolicy give the node a higher maxProcesses. Then run {}.", own_part,
                       release);
  }
  if (outcome.policy.empty()) return fmt::format("{} or raise that limit, then run {}.", own_part, release);
  return fmt::format("{} and run {}, or have {} raised in the SlotPolicy {}.", own_part, release,
                     is_runtime ? "maxRuntime" : "maxProcesses", outcome.policy);
}

}  // namespace slotwarden::queue
