#pragma once

#include <functional>

namespace slotwarden::hook {

// Ends this process with status 0, and runs `work` in a child that takes over its memory and its
// descriptors. Whatever the caller holds stays valid there, and no destructor of the caller's runs. The
// child ends with `work`: with status 1 if that throws. Throws if there can be no child.
//
// This does what fork and exit would, without copying and dropping an address space and faulting every page
// in again. It is for a process with one thread.
[[noreturn]] void continue_as_orphan(std::function<void()> work);

}  // namespace slotwarden::hook
