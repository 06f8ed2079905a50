#include "shim/slot/settings.h"

#include "common/base/error.h"
#include "common/base/files.h"

namespace slotwarden::slot {
namespace {

// A pod pays for its CPU request, through quota and placement, and not for its annotation. So the request
// bounds the cap, and a container that made none gets one core at most.
std::optional<MilliCpu> cap_for(const Request& request, const RuntimeLimits& runtime, const Policy& policy) {
  if (!policy.cap_cpu) return std::nullopt;
  const MilliCpu paid_for = runtime.cpu_request.value_or(kCore);
  const auto asked = runtime.in_pod ? tightest(request.cpus, {paid_for}) : request.cpus.value_or(paid_for);
  return tightest(tightest(asked, policy.max_cpus), runtime.cpu_cap);
}

// A node with no process ids left cannot even start the program that would stop a fork loop. The default is
// 8,192 where pid_max is the kernel's own 32,768.
std::optional<int64_t> processes_for(const RuntimeLimits& runtime, const Policy& policy) {
  const auto given = tightest(runtime.processes, policy.max_processes);
  return given || !runtime.node_processes ? given : *runtime.node_processes / 4;
}

// runc sets the bundle's own rlimits after the hook has run, so those have the last word.
Rlimits rlimits_for(const RuntimeLimits& runtime, const Policy& policy) {
  Rlimits rlimits = policy.rlimits;
  rlimits.try_emplace("core", 0);
  for (const auto& [name, theirs] : runtime.rlimits) {
    const auto ours = rlimits.find(name);
    if (ours == rlimits.end()) continue;
    if (theirs > ours->second) {
      throw Error(
          "the runtime would raise the rlimit {} above the policy's {}: remove it from process.rlimits in "
          "the OCI spec",
          name, ours->second);
    }
    rlimits.erase(ours);
  }
  return rlimits;
}

}  // namespace

Settings settings_for(const Request& request, const RuntimeLimits& runtime, const Policy& policy) {
  const auto cpus = request.cpus ? request.cpus : runtime.cpu_request;
  return {.limits = {.memory = tightest(tightest(request.memory, runtime.memory), policy.max_memory),
                     .forbid_swap = !policy.swap,
                     .kill_together = !request.kill_process,
                     .cpu_share = cpus ? tightest(cpus, policy.max_cpus) : std::nullopt,
                     .cpu_cap = cap_for(request, runtime, policy),
                     .processes = processes_for(runtime, policy)},
          .rlimits = rlimits_for(runtime, policy)};
}

std::optional<int64_t> read_node_processes(const std::string& folder) {
  std::optional<int64_t> most;
  for (const char* name : {"/pid_max", "/threads-max"}) {
    if (const auto text = read_file_if_present(folder + name, 64))
      most = tightest(most, {parse_count(text->substr(0, text->find('\n')))});
  }
  return most;
}

}  // namespace slotwarden::slot
