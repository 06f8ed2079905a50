#pragma once

#include <cstddef>
#include <cstdint>

// Asks for memory ahead of its use. No address is read, so any will do.
namespace slotwarden::negotiator {

inline constexpr size_t kCacheLine = 64;

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // Without it g++ takes the callers for functions with no effect, and drops them.
}

// The lines from the start of `first` to the start of `last`.
inline void prefetch(const void* first, const void* last) {
  const auto* line = static_cast<const char*>(first) - reinterpret_cast<uintptr_t>(first) % kCacheLine;
  for (; line <= last; line += kCacheLine) prefetch(line);
}

}  // namespace slotwarden::negotiator
