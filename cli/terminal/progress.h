#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "common/api/job_status.h"
#include "common/runtime/loop.h"

namespace slotwarden::cli {

// Turns a job's counts over time into a line: "[###.......] 30/100  1.5/s  47s left  4 running".
class Progress {
 public:
  // At most `width` columns. The rate is that of the last five minutes, and is left out until a task
  // finishes.
  std::string line(const JobStatus& status, runtime::Clock::time_point now, size_t width);

 private:
  std::optional<double> tasks_a_second(int32_t finished, runtime::Clock::time_point now);

  std::deque<std::pair<runtime::Clock::time_point, int32_t>> samples_;
};

}  // namespace slotwarden::cli
