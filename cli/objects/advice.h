#pragma once

#include <optional>

#include "common/api/slot_job.h"

namespace slotwarden::cli {

// What a job's finished tasks used, against what the job asks for. What was not measured is absent.
struct Advice {
  std::optional<MilliCpu> used_cpus;  // a task's average
  std::optional<Duration> idle_cpu_time;
  // Asked for and beyond even the largest task's peak, so at least this much went unused.
  std::optional<Bytes> unused_memory;
  std::optional<MilliCpu> next_cpus;  // the average, rounded up
  // The peak and a fifth more, rounded up; or twice the largest limit for which tasks are still held; or what
  // retry.memory gave, if the peak is too low to be true.
  std::optional<Bytes> next_memory;
  std::optional<Duration> next_runtime;  // twice the job's own limit, if tasks are held for passing it
};

Advice advise(const SlotJob& job);

}  // namespace slotwarden::cli
