#pragma once

#include <optional>
#include <vector>

#include "common/api/slot_job.h"
#include "operator/queue/attempt.h"

// How much memory a task gets under retry.memory. `grown` is the status's list, largest size first.
namespace slotwarden::queue {

// The schema's bound on status.grown.
inline constexpr size_t kMostGrownSizes = 64;

// What new tasks start at: the largest size that most of the succeeded tasks needed.
Bytes usual_size(const JobSpec& spec, const std::vector<GrownSize>& grown, int32_t succeeded);

// The size for a task that has outgrown `exceeded`, or nothing if the spec allows no more.
std::optional<Bytes> size_after(const JobSpec& spec, Bytes exceeded);

// Counts a success in `grown`, if it needed more than the spec's size. `raised_to` is what the task's own
// attempts had raised it to, or 0.
void count_size(std::vector<GrownSize>& grown, const JobSpec& spec, Bytes usual, Bytes raised_to,
                const Outcome& success);

}  // namespace slotwarden::queue
