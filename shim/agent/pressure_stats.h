#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/api/quantity.h"
#include "shim/slot/node_memory.h"

// What the kernel says about the strain on the node.
namespace slotwarden::agent {

struct PressureStats {
  // Percent of the last 10 s in which some process waited. Absent if the kernel does not keep it.
  std::optional<double> memory_stall;
  std::optional<double> cpu_stall;
  // Pages taken back since boot: for any reason, and because the node as a whole was full.
  int64_t reclaimed = 0;
  int64_t reclaimed_for_node = 0;
  Bytes swapped;
};

// Where the node is itself a container, stalls are its cgroup's and not the machine's. Throws if `proc` has
// no vmstat or meminfo.
PressureStats read_pressure_stats(const slot::MemorySources& sources, const std::string& proc = "/proc");

// "some avg10" of a pressure file.
std::optional<double> parse_stall(std::string_view text);

// The threads of `processes` that are running or waiting for a core. Looks at no more than 512 threads.
int32_t count_busy_threads(const std::vector<pid_t>& processes, const std::string& proc = "/proc");

}  // namespace slotwarden::agent
