#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "common/base/fd.h"

namespace slotwarden::slot {

// The line of /proc/PID/stat.
struct ProcessStat {
  bool is_zombie = false;
  bool is_exiting = false;    // Or is a zombie already.
  bool has_executed = false;  // Until then a container's process is the runtime's, and not yet its program.
  pid_t parent = 0;
  int wait_status = 0;  // Of a zombie.
};

// Pure, and safe on any text.
std::optional<ProcessStat> parse_stat(std::string_view line);

// Nothing once the process has been reaped.
std::optional<ProcessStat> read_stat(pid_t pid);

// Readable once the process has ended. Empty if it is gone, and before Linux 5.3.
Fd open_pidfd(pid_t pid);

// What a signal would do to a process, going by /proc/PID/status.
enum class Delivery {
  kDelivered,
  kDropped,  // It is ignored, or it has no handler in the first process of a pid namespace.
  kBlocked,  // It would wait: for a signalfd, or only for the end of a shell's fork.
};

// Pure, and safe on any text.
Delivery delivery_of(int signal, std::string_view status);

// A container's first process, seen from outside by one that is not its parent.
class FirstProcess {
 public:
  explicit FirstProcess(pid_t pid);

  // Readable once it has ended. Negative before Linux 5.3.
  int descriptor() const { return pidfd_.get(); }
  std::optional<ProcessStat> stat() const;

  // Whether the signal, if sent now, would end it or run its own code. This may wait 0.1 s.
  bool would_notice(int signal);
  // tini and its like take signals with sigtimedwait, which shows only while they sleep in it. Call this now
  // and then, so that `would_notice` knows them at any moment.
  bool note_waiting();

  // For a process that has ended, as its parent gets it. Before Linux 6.15 it can be read only until the
  // parent has reaped the process, so ask at once.
  std::optional<int> wait_status() const;

  // The one ioctl that this class makes, for the hook's seccomp filter: PIDFD_GET_INFO, of 64 bytes.
  static constexpr unsigned long kInfoRequest = 0xc040ff0b;

 private:
  Delivery delivery(int signal);

  pid_t pid_;
  Fd pidfd_;
  Fd stat_;
  bool waits_for_signals_ = false;
};

}  // namespace slotwarden::slot
