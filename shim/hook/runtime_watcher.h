#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/fd.h"
#include "shim/slot/first_process.h"
#include "shim/slot/slot_record.h"

namespace slotwarden::hook {

// What a command line of runc or crun does to a container.
struct RuntimeCall {
  bool creates = false;
  bool starts = false;
  int signal = 0;

  bool operator==(const RuntimeCall&) const = default;
};

// `command_line` is as in /proc/PID/cmdline. Pure.
RuntimeCall parse_runtime_call(std::string_view command_line, std::string_view id);

// Sees containerd start and stop one container. Neither the kernel nor kubelet records that a process was
// told to stop, and a program may answer by exiting 0.
//
// containerd's shim does both by running the OCI runtime, as in `runc --log BUNDLE/log.json kill ID 15`, and
// the runtime begins by opening that log. This class holds a lease on the file (fcntl's F_SETLEASE), so the
// open waits until `look` has read the command line and seen whether the first process would notice the
// signal. The kernel ends the lease with its holder.
class RuntimeWatcher {
 public:
  // Both must outlive it. It blocks SIGIO in this process.
  RuntimeWatcher(const slot::SlotRecord& record, slot::FirstProcess& process);

  // False without containerd's shim, or where the kernel has leases switched off.
  bool works() const { return static_cast<bool>(log_); }

  // Call `look` when this is readable, and after `pause` if there is one.
  int descriptor() const { return awaited_call_ ? awaited_call_.get() : signals_.get(); }
  std::optional<slot::Uptime> pause() const;
  void look();

  // How the first process began and ended. Call it as soon as that has ended.
  slot::Evidence finish();

 private:
  void note_calls();
  void note_call(pid_t command);
  void note_delivery();

  const slot::SlotRecord& record_;
  slot::FirstProcess& process_;
  Fd log_;
  Fd signals_;
  // A create or a start that is under way. The shim sends no signal before its end.
  Fd awaited_call_;
  // No lease can be had while the runtime has the log open.
  std::optional<slot::Uptime> without_lease_since_;
  bool started_ = false;
  pid_t shim_ = 0;
  int signal_under_way_ = 0;
  int stop_signal_ = 0;
};

}  // namespace slotwarden::hook
