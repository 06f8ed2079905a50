#pragma once

#include <optional>
#include <string>

#include "operator/negotiator/resource.h"
#include "operator/negotiator/work.h"

namespace slotwarden::negotiator {

struct User;
struct Host;

// The run time of a task that has no limit.
inline constexpr Duration kForever = Duration::max();

// A running task. Its host and its user both list it.
struct Task {
  TaskId id = 0;
  User* user = nullptr;
  Host* host = nullptr;
  Resources granted;
  std::string fixed_slot;
  Time started;
  Duration runtime = kForever;
  int64_t charge = 0;   // Its dominant resource, in millicores.
  size_t position = 0;  // In its user's list.
  bool stopping = false;
};

// What waiting tasks have claimed of one node or one quota.
struct Kept {
  Resources size;
  int claims = 0;
  // The first claim cannot start before this, so a task that will have ended by then may use what is kept.
  std::optional<Time> gap_until;

  bool binds(Duration runtime, Time now) const {
    return claims > 0 && !(gap_until && runtime <= *gap_until - now);
  }
};

}  // namespace slotwarden::negotiator
