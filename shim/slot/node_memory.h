#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/api/quantity.h"
#include "shim/cgroup/cgroup.h"
#include "shim/slot/slot_record.h"
#include "shim/slot/store.h"

namespace slotwarden::slot {

// Where the node's figures come from.
struct MemorySources {
  cgroup::Hierarchy hierarchy;
  std::string meminfo = "/proc/meminfo";
  // This memory cgroup and each one above it bind the node if they have a limit. The top of the mount has
  // one when the node is itself a container.
  std::string enclosing = "/";
};

struct FreeMemory {
  Bytes total;      // the machine's, or the tightest enclosing limit
  Bytes available;  // page cache counts as available
};

// Two or three small reads, so cheap enough to call several times a second.
FreeMemory read_free_memory(const MemorySources& sources);

struct PromiseUse {
  MemoryPromise promise;
  Bytes use;
};

struct MemoryAccount {
  Bytes total;
  Bytes available;
  Bytes promised;  // the sum of limit minus use over the slots
  Bytes headroom;  // available minus promised minus the reserve; negative when the node is short
  std::vector<PromiseUse> slots;
};

// The arithmetic alone. Pure.
MemoryAccount account(FreeMemory free, std::vector<PromiseUse> slots, Bytes reserve);

// Measures every promise, then the node: in that order a growing task is counted twice and never missed.
// Drops the promises whose cgroup is gone.
MemoryAccount read_node_memory(const Store& store, const MemorySources& sources, Bytes reserve);

// The last check before a start. Adds `promise` to the store if its memory is there, or if its pod was
// admitted before; otherwise returns the refusal, with the numbers. A promise may dip into half the reserve,
// so that the ordinary jitter of free memory does not undo a match.
std::optional<std::string> admit(const Store& store, const MemorySources& sources, Bytes reserve,
                                 const MemoryPromise& promise);

}  // namespace slotwarden::slot
