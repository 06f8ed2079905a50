#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/fd.h"
#include "shim/slot/slot_record.h"

namespace slotwarden::slot {

// Picks what concerns one container out of the kernel's messages. They outlive its cgroup, and only they
// name a killed process. The kernel prints at most ten OOM reports in five seconds, so silence proves
// nothing.
class KernelLogParser {
 public:
  // Ignores messages older than `since`.
  explicit KernelLogParser(const SlotRecord& record, Uptime since = {});

  // One entry of /dev/kmsg. Any text is safe.
  void feed(std::string_view entry);
  const Evidence& evidence() const { return evidence_; }

 private:
  // The figures of the OOM report that is being printed.
  struct OomReport {
    std::optional<Bytes> charged, anonymous, shared, files, kernel;
    Bytes sockets;

    std::optional<cgroup::MemoryUse> use() const;
  };

  void on_kill(std::string_view message);
  void on_statistics(std::string_view message);

  std::string memory_path_;
  std::string pids_path_;
  std::string slot_path_;  // the highest cgroup whose limit is the slot's
  Uptime since_;
  OomReport report_;
  Evidence evidence_;
};

// The kernel's log, read for one container. It finds nothing where /dev/kmsg cannot be read.
class KernelLog {
 public:
  enum class From { kNow, kContainerStart };
  KernelLog(const SlotRecord& record, From from);

  // Reads on to the end, and returns all that was found so far.
  const Evidence& read();

 private:
  Fd log_;
  KernelLogParser parser_;
};

}  // namespace slotwarden::slot
