#include "cli/objects/advice.h"

#include <algorithm>

#include "common/api/hold_codes.h"

namespace slotwarden::cli {
namespace {

template <class Unit>
Amount<Unit> rounded_up(Amount<Unit> amount, Amount<Unit> step) {
  return step * std::max<int64_t>(1, (amount.value + step.value - 1) / step.value);
}

Bytes tidy_memory(Bytes memory) {
  return rounded_up(memory, kMiB * (memory > kGiB ? 256 : 16));
}

}  // namespace

Advice advise(const SlotJob& job) {
  const JobUsage& usage = job.status.usage;
  Advice advice;
  const Duration metered = usage.run_time - usage.unmetered_time;
  if (usage.cpu_time && metered.count() > 0) {
    double cores = static_cast<double>(usage.cpu_time->count()) / static_cast<double>(metered.count());
    MilliCpu used{static_cast<int64_t>(cores * kCore.value)};
    advice.used_cpus = used;
    advice.next_cpus = rounded_up(used, used > kCore ? kCore / 2 : kCore / 20);
    auto asked = metered * (static_cast<double>(job.spec.cpus.value) / kCore.value);
    advice.idle_cpu_time =
        std::max(Duration(), std::chrono::duration_cast<Duration>(asked) - *usage.cpu_time);
  }
  if (usage.peak_memory) {
    advice.unused_memory = std::max(Bytes{}, job.spec.memory - *usage.peak_memory);
    advice.next_memory = tidy_memory(*usage.peak_memory * 6 / 5);
  }
  for (const GrownSize& grown : job.status.grown) {
    // A peak is sampled. One below the size that a task outgrew has missed the real one.
    double outgrown =
        static_cast<double>(grown.memory.value) / job.spec.retry_memory.value_or(MemoryRetry{}).factor;
    if (static_cast<double>(usage.peak_memory.value_or(Bytes{}).value) >= outgrown) continue;
    advice.next_memory = std::max(advice.next_memory.value_or(Bytes{}), grown.memory);
  }
  for (const Hold& hold : job.status.holds) {
    // The policy's limit has another code, and no job can raise it.
    if (hold.reason == Reason::kRuntimeExceeded && hold.code == kCodeJobDuration && job.spec.max_runtime) {
      advice.next_runtime = *job.spec.max_runtime * 2;
    }
    if (hold.reason != Reason::kMemoryLimitExceeded) continue;
    Bytes exceeded = hold.limit.empty() ? job.spec.memory : parse_bytes(hold.limit);
    advice.next_memory = std::max(advice.next_memory.value_or(Bytes{}), tidy_memory(exceeded * 2));
    advice.unused_memory.reset();
  }
  return advice;
}

}  // namespace slotwarden::cli
