#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/doctor/checks.h"

namespace slotwarden::cli {

struct ProbeOptions {
  std::string node;
  std::string image;  // with busybox's programs; empty: a busybox that the node has, or else "busybox"
  std::string group;
  Duration timeout;  // for each probe
};

// Runs small jobs on one node that prove the memory limit, the verdict and the CPU split, and deletes them,
// also when interrupted. They go into the session's namespace.
void run_probes(Session& session, ProbeOptions options, const std::function<void(Finding)>& report);

// Each log has lines "SECOND TICKS": the CPU time of a busy loop at each second of the node's uptime. Gives
// the first one's part of what both used while both ran, or nothing until that is enough to judge by.
std::optional<double> cpu_split(const std::string& first_log, const std::string& second_log);

}  // namespace slotwarden::cli
