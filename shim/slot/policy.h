#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "common/api/quantity.h"

namespace slotwarden::slot {

// Resource limits by the name that a SlotPolicy uses ("core", "nofile"...), in the kernel's own units.
using Rlimits = std::map<std::string, uint64_t>;
inline constexpr uint64_t kUnlimited = UINT64_MAX;

// The SlotPolicy in force, worked out for this node. The agent writes it (Store::save_policy) at its start,
// also when no SlotPolicy matches, and at each change. It binds containers that start afterwards.
struct Policy {
  std::string name;  // empty when no SlotPolicy matches
  // The largest fixed slot, in absolute terms. No container gets more. Absent when slots are cut to size.
  std::optional<Bytes> max_memory;
  std::optional<MilliCpu> max_cpus;
  Bytes memory_reserve;
  bool cap_cpu = false;
  bool swap = false;
  std::optional<int64_t> max_processes;
  Rlimits rlimits;  // core is 0 unless it is named here
  std::optional<std::chrono::seconds> max_runtime;

  bool operator==(const Policy&) const = default;
};

}  // namespace slotwarden::slot
