#include "shim/hook/sandbox.h"

#include <sched.h>
#include <seccomp.h>

#include <memory>

#include "common/base/error.h"

namespace slotwarden::hook {
namespace {

// A call that this architecture lacks, such as rename on arm64, is left out by libseccomp.
constexpr int kAllowedCalls[] = {
    // Files.
    SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(openat), SCMP_SYS(close), SCMP_SYS(lseek),
    SCMP_SYS(fstat), SCMP_SYS(newfstatat), SCMP_SYS(statfs), SCMP_SYS(faccessat), SCMP_SYS(getdents64),
    SCMP_SYS(fcntl), SCMP_SYS(flock), SCMP_SYS(ftruncate), SCMP_SYS(mkdir), SCMP_SYS(mkdirat),
    SCMP_SYS(rename), SCMP_SYS(renameat), SCMP_SYS(renameat2), SCMP_SYS(unlink), SCMP_SYS(unlinkat),
    // Waiting.
    SCMP_SYS(eventfd2), SCMP_SYS(timerfd_create), SCMP_SYS(timerfd_settime), SCMP_SYS(epoll_create1),
    SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait), SCMP_SYS(poll), SCMP_SYS(ppoll),
    SCMP_SYS(pidfd_open), SCMP_SYS(clock_gettime), SCMP_SYS(clock_nanosleep), SCMP_SYS(restart_syscall),
    // The container's processes, and becoming its keeper.
    SCMP_SYS(prlimit64), SCMP_SYS(kill), SCMP_SYS(getpid), SCMP_SYS(setsid), SCMP_SYS(chdir), SCMP_SYS(dup2),
    SCMP_SYS(dup3), SCMP_SYS(setpriority),
    // The C and C++ libraries.
    SCMP_SYS(brk), SCMP_SYS(mmap), SCMP_SYS(munmap), SCMP_SYS(futex), SCMP_SYS(exit_group)};

void check_seccomp(int result) {
  if (result < 0) throw system_error("load", "the hook's seccomp filter", -result);
}

}  // namespace

void enter_sandbox() {
  const std::unique_ptr<void, void (*)(void*)> filter(::seccomp_init(SCMP_ACT_ERRNO(ENOSYS)),
                                                      ::seccomp_release);
  if (!filter) check_seccomp(-ENOMEM);
  for (const int call : kAllowedCalls)
    check_seccomp(::seccomp_rule_add(filter.get(), SCMP_ACT_ALLOW, call, 0));

  // A plain fork, for the keeper: no thread and no new namespace.
  constexpr scmp_datum_t kBeyondFork = ~scmp_datum_t{CSIGNAL | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID};
  const scmp_arg_cmp plain_fork{.arg = 0, .op = SCMP_CMP_MASKED_EQ, .datum_a = kBeyondFork, .datum_b = 0};
  check_seccomp(::seccomp_rule_add_array(filter.get(), SCMP_ACT_ALLOW, SCMP_SYS(clone), 1, &plain_fork));
  check_seccomp(::seccomp_load(filter.get()));
}

}  // namespace slotwarden::hook
