#include "common/kube/backoff.h"

#include <algorithm>
#include <random>

#include "common/kube/client.h"

namespace slotwarden::kube {

std::chrono::milliseconds backoff(const ClientOptions& options, int failures,
                                  std::optional<std::chrono::seconds> retry_after) {
  auto limit =
      std::min(options.first_backoff * (int64_t{1} << std::clamp(failures - 1, 0, 20)), options.max_backoff);
  std::chrono::milliseconds asked =
      std::min(retry_after.value_or(std::chrono::seconds(0)), std::chrono::seconds(60));
  return std::max(jitter(limit / 2, limit), asked);
}

std::chrono::milliseconds jitter(std::chrono::milliseconds least, std::chrono::milliseconds most) {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::chrono::milliseconds(std::uniform_int_distribution(least.count(), most.count())(random));
}

}  // namespace slotwarden::kube
