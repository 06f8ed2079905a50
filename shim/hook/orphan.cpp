#include "shim/hook/orphan.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "common/base/error.h"

namespace slotwarden::hook {
namespace {

int run_orphan(void* work) {
  try {
    (*static_cast<std::function<void()>*>(work))();
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace

void continue_as_orphan(std::function<void()> work) {
  // The kernel keeps a gap beneath a mapping that grows down, so an overflow cannot reach other memory.
  constexpr size_t kStack = 128 << 10;
  void* const stack = ::mmap(nullptr, kStack, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_GROWSDOWN, -1, 0);
  if (stack == MAP_FAILED) throw system_error("make", "a stack for the keeper");
  // Or this process's end would clear the thread id by which the C library's locks know their owner.
  ::syscall(SYS_set_tid_address, nullptr);
  if (::clone(run_orphan, static_cast<char*>(stack) + kStack, CLONE_VM | CLONE_FILES | SIGCHLD, &work) < 0)
    throw system_error("start", "the keeper");
  ::_exit(0);  // Nothing may come between: the memory is now the child's.
}

}  // namespace slotwarden::hook
