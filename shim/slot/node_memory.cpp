#include "shim/slot/node_memory.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/files.h"
#include "shim/cgroup/parse.h"

namespace slotwarden::slot {
namespace {

FreeMemory read_machine(const std::string& meminfo) {
  const std::string text = read_file(meminfo, 1 << 16);
  const auto total = cgroup::parse_field(text, "MemTotal:");
  const auto available = cgroup::parse_field(text, "MemAvailable:");
  if (!total || !available) throw Error("{} lacks MemTotal or MemAvailable", meminfo);
  return {.total = kKiB * *total, .available = kKiB * *available};
}

// A parent's statistics may still show memory that has been given back.
std::optional<Bytes> use_in(const cgroup::Cgroup& group) {
  const auto use = group.memory_use();
  if (!use) return std::nullopt;
  return std::min(use->total(), group.memory_charge().value_or(use->total()));
}

void bind_by(const cgroup::Cgroup& enclosing, std::optional<Bytes> limit, FreeMemory& free) {
  const auto use = limit ? use_in(enclosing) : std::nullopt;
  if (!use) return;
  free.total = std::min(free.total, *limit);
  free.available = std::clamp(*limit - *use, Bytes{}, free.available);
}

// Nothing if its cgroup is gone.
std::optional<Bytes> use_of(const MemoryPromise& promise, const MemorySources& sources) {
  const auto measured = cgroup::open_memory(sources.hierarchy, promise.cgroup.memory);
  return measured ? use_in(*measured) : std::nullopt;
}

}  // namespace

FreeMemory read_free_memory(const MemorySources& sources) {
  FreeMemory free = read_machine(sources.meminfo);
  for (std::string path = sources.enclosing;; path = cgroup::parent_of(path)) {
    const bool top = path == "/";
    if (const auto enclosing = cgroup::open_memory(sources.hierarchy, path)) {
      bind_by(*enclosing, top ? enclosing->memory_ceiling() : enclosing->memory_limit(), free);
    }
    if (top) return free;
  }
}

MemoryAccount account(FreeMemory free, std::vector<PromiseUse> slots, Bytes reserve) {
  MemoryAccount memory{.total = free.total, .available = free.available, .slots = std::move(slots)};
  for (const PromiseUse& slot : memory.slots)
    memory.promised += std::max(Bytes{}, slot.promise.limit - slot.use);
  memory.headroom = memory.available - memory.promised - reserve;
  return memory;
}

MemoryAccount read_node_memory(const Store& store, const MemorySources& sources, Bytes reserve) {
  std::vector<PromiseUse> slots;
  for (MemoryPromise& promise : store.promises()) {
    if (const auto use = use_of(promise, sources)) {
      slots.push_back({std::move(promise), *use});
    } else {
      store.remove_promise(promise.key);
    }
  }
  return account(read_free_memory(sources), std::move(slots), reserve);
}

std::optional<std::string> admit(const Store& store, const MemorySources& sources, Bytes reserve,
                                 const MemoryPromise& promise) {
  const Fd lock = store.lock_promises();
  Bytes limits;
  for (const MemoryPromise& other : store.promise_sizes()) {
    if (other.key == promise.key) return std::nullopt;
    limits += other.limit;
  }
  // Most starts fit even if no slot has touched any of its memory yet, and so need not measure the slots.
  const Bytes kept = reserve / 2;
  if (promise.limit > read_free_memory(sources).available - limits - kept) {
    const MemoryAccount memory = read_node_memory(store, sources, kept);
    // The runtime's own process is already in the slot, and already missing from what is available.
    const Bytes free = memory.headroom + use_of(promise, sources).value_or(Bytes{});
    if (promise.limit > free) {
      return fmt::format(
          "The slot needs {} of memory and only {} is free: {} is available, {} is promised to other slots "
          "and "
          "{} is kept in reserve.",
          to_string(promise.limit), approximate(std::max(free, Bytes{})), approximate(memory.available),
          approximate(memory.promised), approximate(kept));
    }
  }
  store.add(promise);
  return std::nullopt;
}

}  // namespace slotwarden::slot
