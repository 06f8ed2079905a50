#include "shim/slot/judge.h"

#include <fmt/core.h>
#include <sys/wait.h>

namespace slotwarden::slot {
namespace {

std::optional<cgroup::MemoryUse> highest_use(const Evidence& evidence) {
  return merged({.peak = evidence.use_at_kill}, {.peak = evidence.peak}).peak;
}

// A task can outgrow its slot between two samples. The last one before is then no measure of its need.
bool is_misleading(const SlotRecord& record, const Evidence& evidence, cgroup::MemoryUse use) {
  return evidence.limit_kills > 0 && !evidence.use_at_kill && record.limits.memory &&
         use.total() < *record.limits.memory / 2;
}

Verdict measurements(const SlotRecord& record, const Evidence& evidence) {
  Verdict verdict{.memory_limit = record.limits.memory,
                  .high_water_memory = evidence.high_water,
                  .oom_killed = evidence.limit_kills > 0,
                  .killed_process = evidence.killed_process,
                  .started = evidence.started.value_or(false),
                  .stop_signal = evidence.stop_signal};
  if (const auto status = evidence.wait_status) {
    verdict.signaled = WIFSIGNALED(*status);
    verdict.exit_code = verdict.signaled ? 128 + WTERMSIG(*status) : WEXITSTATUS(*status);
  }
  if (const auto use = highest_use(evidence)) {
    if (!is_misleading(record, evidence, *use)) verdict.peak_memory = use->total();
    if (verdict.peak_memory || use->shared >= kMiB) verdict.shared_memory = use->shared;
  }
  if (evidence.cpu_time) verdict.cpu_time = std::chrono::duration_cast<Duration>(*evidence.cpu_time);
  if (evidence.ended) verdict.run_time = std::max(*evidence.ended - record.started, Duration{});
  return verdict;
}

std::string victim_of(const Verdict& verdict) {
  return verdict.killed_process.empty() ? "a process" : verdict.killed_process;
}

std::string describe_use(const Verdict& verdict) {
  std::string text;
  if (verdict.peak_memory) text = " Its measured use was " + approximate(*verdict.peak_memory);
  if (verdict.shared_memory >= kMiB) {
    text += fmt::format("{} {} in /dev/shm or another tmpfs", text.empty() ? " It had" : ", with",
                        approximate(*verdict.shared_memory));
  }
  return text.empty() ? text : text + '.';
}

std::string describe_limit_kill(const SlotRecord& record, const Evidence& evidence, const Verdict& verdict) {
  const std::string who = record.is_task ? "task" : "container " + record.container;
  const std::string limit = verdict.memory_limit ? " of " + to_string(*verdict.memory_limit) : "";
  if (evidence.started == false || evidence.killed_process.starts_with("runc:[")) {
    return fmt::format(
        "The memory limit{} left no room to start the {}: the kernel killed the container runtime itself.{}",
        limit, who, describe_use(verdict));
  }
  return fmt::format("The {} reached its memory limit{} and the kernel killed {}.{}", who, limit,
                     victim_of(verdict), describe_use(verdict));
}

std::string describe_outside_kill(const Verdict& verdict) {
  return fmt::format("The node ran out of memory and the kernel killed {}. The task was within its limit.",
                     victim_of(verdict));
}

}  // namespace

Verdict judge(const SlotRecord& record, const Evidence& evidence) {
  Verdict verdict = measurements(record, evidence);
  if (evidence.limit_kills > 0) {
    verdict.message = describe_limit_kill(record, evidence, verdict);
  } else if (evidence.oom_kills > 0) {
    verdict.message = describe_outside_kill(verdict);
  }

  if (evidence.limit_kills > 0 && record.limits.kill_together) {
    verdict.reason = Reason::kMemoryLimitExceeded;
  } else if (evidence.cause) {
    const bool evicted = evidence.cause->kind == Cause::Kind::kEvicted;
    verdict.reason = evicted ? Reason::kEvicted : Reason::kRuntimeExceeded;
    verdict.message = evidence.cause->message;
    if (!evicted) verdict.runtime_limit = record.max_runtime;
  } else if (evidence.oom_kills > evidence.limit_kills) {
    verdict.reason = Reason::kNodeOutOfMemory;
    if (evidence.limit_kills > 0) verdict.message += " The node also ran out of memory, and killed another.";
    verdict.ran_on = !record.limits.kill_together;
  } else if (evidence.refused_forks > 0 && record.limits.processes) {
    verdict.reason = Reason::kProcessLimitExceeded;
    verdict.process_limit = record.limits.processes;
    verdict.message +=
        fmt::format("{}The task reached its limit of {} processes and threads, and a fork was refused.",
                    verdict.message.empty() ? "" : " ", *record.limits.processes);
  }
  return verdict;
}

Evidence evidence_from_pod(cgroup::OomCounters at_start, cgroup::OomCounters at_end) {
  const int64_t kills = at_end.oom_kills > at_start.oom_kills ? 1 : 0;
  return {.oom_kills = kills, .limit_kills = at_end.limit_ooms > at_start.limit_ooms ? kills : 0};
}

}  // namespace slotwarden::slot
