#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/api/quantity.h"
#include "shim/cgroup/cgroup.h"
#include "shim/slot/policy.h"

namespace slotwarden::slot {

// The slot that a container's annotations ask for. They come from its author, and are not trusted.
struct Request {
  std::optional<Bytes> memory;
  std::optional<MilliCpu> cpus;
  bool kill_process = false;  // an OOM kill spares the rest of the tree
};

// What the runtime gives the container by itself. Absent means no limit, or no request.
struct RuntimeLimits {
  bool in_pod = false;
  std::optional<Bytes> memory;
  std::optional<MilliCpu> cpu_request;
  std::optional<MilliCpu> cpu_cap;
  std::optional<int64_t> processes;
  Rlimits rlimits;  // the hard ones
  // How many processes and threads the whole node can have.
  std::optional<int64_t> node_processes;
};

struct Settings {
  cgroup::Limits limits;
  Rlimits rlimits;  // for both the soft and the hard limit
  // The highest, so that the kernel takes any task before any daemon, and among tasks the largest process.
  int oom_score_adj = 1000;
};

// Each limit is the tightest of the request's, the runtime's and the policy's. Where none of them limits
// processes, the limit is a quarter of the node's. Pure. Throws if the runtime would afterwards loosen an
// rlimit of the policy.
Settings settings_for(const Request& request, const RuntimeLimits& runtime, const Policy& policy);

// The kernel's two bounds on the processes and threads of a node, whichever is lower. Nothing if it hides
// both.
std::optional<int64_t> read_node_processes(const std::string& folder = "/proc/sys/kernel");

// The smaller, where absent means no limit.
template <class T>
std::optional<T> tightest(std::optional<T> a, std::optional<T> b) {
  return a && (!b || *a < *b) ? a : b;
}

}  // namespace slotwarden::slot
