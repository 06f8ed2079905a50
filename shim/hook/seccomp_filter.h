#pragma once

#include <linux/filter.h>

#include <span>

namespace slotwarden::hook {

// Confines this process and its children, for good, to the system calls that the hook needs. It can then
// run no program, open no socket, mount nothing, trace nobody and enter no namespace. Any other call fails
// with ENOSYS, which the C library takes as the cue for an older call. Throws if the filter cannot be loaded.
void load_seccomp_filter();

// The build defines this, from the list in filter/main.cpp.
std::span<const sock_filter> compiled_allowlist();

}  // namespace slotwarden::hook
