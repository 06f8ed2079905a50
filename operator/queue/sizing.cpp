#include "operator/queue/sizing.h"

#include <algorithm>
#include <cmath>

namespace slotwarden::queue {

Bytes usual_size(const JobSpec& spec, const std::vector<GrownSize>& grown, int32_t succeeded) {
  int32_t at_least = 0;
  for (const GrownSize& size : grown) {
    at_least += size.tasks;
    // One task alone may be an outlier.
    if (spec.retry_memory && at_least >= 2 && at_least * 2 > succeeded) {
      return std::max(spec.memory, std::min(size.memory, spec.retry_memory->max));
    }
  }
  return spec.memory;
}

std::optional<Bytes> size_after(const JobSpec& spec, Bytes exceeded) {
  if (spec.memory > exceeded) return spec.memory;
  if (!spec.retry_memory || spec.retry_memory->max <= exceeded) return std::nullopt;
  const double mebibytes = static_cast<double>(exceeded.value) / static_cast<double>(kMiB.value);
  return std::min(kMiB * std::llround(std::ceil(mebibytes * spec.retry_memory->factor - 1e-6)),
                  spec.retry_memory->max);
}

void count_size(std::vector<GrownSize>& grown, const JobSpec& spec, Bytes usual, Bytes raised_to,
                const Outcome& success) {
  const Bytes size = std::min(success.memory, std::max(raised_to, usual));
  if (size <= spec.memory) return;
  // A task that merely started large counts as needing it, unless it was watched for long enough to say no.
  if (raised_to == Bytes{} && success.usage.peak_memory && *success.usage.peak_memory < spec.memory * 4 / 5 &&
      success.usage.run_time >= std::chrono::seconds(10)) {
    return;
  }
  auto place = std::ranges::lower_bound(grown, size, std::greater(), &GrownSize::memory);
  if (place == grown.end() || place->memory != size) {
    if (grown.size() == kMostGrownSizes) return;
    place = grown.insert(place, {size, 0});
  }
  ++place->tasks;
}

}  // namespace slotwarden::queue
