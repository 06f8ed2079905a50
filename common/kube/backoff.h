#pragma once

#include <chrono>
#include <optional>

namespace slotwarden::kube {

struct ClientOptions;

// The pause after `failures` (at least 1) in a row: between half and all of a limit that doubles from
// `first_backoff` to `max_backoff`, and no less than the server's Retry-After, up to a minute.
std::chrono::milliseconds backoff(const ClientOptions& options, int failures,
                                  std::optional<std::chrono::seconds> retry_after);

// A random time from `least` to `most`, so that many clients do not act together.
std::chrono::milliseconds jitter(std::chrono::milliseconds least, std::chrono::milliseconds most);

}  // namespace slotwarden::kube
