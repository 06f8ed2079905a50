#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/api/quantity.h"
#include "common/base/fd.h"

namespace slotwarden::cgroup {

enum class Version { kV1 = 1, kV2 = 2 };

// The node's cgroup file system. Tests point `mount` at a tree of plain files.
struct Hierarchy {
  Version version = Version::kV2;
  std::string mount = "/sys/fs/cgroup";
};

// Where one cgroup is: for each controller, a path from the top of that controller's mount, starting with
// '/'. On v2 only `cpu` can differ from the rest. Unlike the text of /proc/PID/cgroup, these mean the same to
// every process that sees the node's /sys/fs/cgroup, whatever its cgroup namespace.
struct Location {
  std::string memory = "/";
  std::string cpu = "/";
  std::string cpuacct = "/";
  std::string pids = "/";

  bool operator==(const Location&) const = default;
};

// What a cgroup should hold. An absent value is left as the runtime made it.
struct Limits {
  std::optional<Bytes> memory;
  bool forbid_swap = false;
  bool kill_together = false;         // one OOM kill ends every process; only v2 does this by itself
  std::optional<MilliCpu> cpu_share;  // 100 shares, or a weight of 100, for each core
  std::optional<MilliCpu> cpu_cap;
  std::optional<int64_t> processes;

  bool operator==(const Limits&) const = default;
};

enum class Controller { kMemory, kCpu, kCpuacct, kPids };

// One control file and its content, spelt as the kernel prints it back.
struct Write {
  Controller controller = Controller::kMemory;
  std::string file;
  std::string value;

  bool operator==(const Write&) const = default;
};

// A control file that did not hold what it should.
struct Drift {
  std::string file;
  std::string expected;
  std::string found;
  bool repaired = false;

  bool operator==(const Drift&) const = default;
};

// Memory that the kernel cannot take back without swap. Page cache is no part of it.
struct MemoryUse {
  Bytes anonymous;
  Bytes shared;  // /dev/shm, other tmpfs, System V segments, shared anonymous mappings

  Bytes total() const { return anonymous + shared; }
  bool operator==(const MemoryUse&) const = default;
};

// What v2 counts for a cgroup and all beneath it, also those that have been removed.
struct OomCounters {
  int64_t limit_ooms = 0;  // times that a limit here or beneath called the OOM killer
  int64_t oom_kills = 0;

  bool operator==(const OomCounters&) const = default;
};

// Counts the times that a cgroup's own memory limit called the OOM killer, as opposed to an ancestor's
// limit or the machine's end. The count can still be read after the cgroup is removed.
class OomNotifier {
 public:
  virtual ~OomNotifier() = default;

  // Raises events(), until count() is called, when memory runs out here or further up, and at some
  // harmless moments. On v1 that is before the kill is counted.
  virtual int descriptor() const = 0;
  virtual uint32_t events() const = 0;  // for epoll
  // Since this notifier was made.
  virtual int64_t count() = 0;
  // Just after the cgroup's removal, v1's count may be one short. This waits, at most 0.1 s, until it is
  // whole.
  virtual void await_last_count() {}
};

// One cgroup, held open. It may be removed at any moment: readers then return nothing, and the rest do
// nothing. Any other failure throws. For one thread at a time.
class Cgroup {
 public:
  virtual ~Cgroup() = default;

  virtual bool exists() const = 0;

  // Makes the cgroup hold `limits`, and throws if the kernel lacks a control or refuses a value.
  virtual void apply(const Limits& limits) = 0;
  // The files that differ from `limits`. `repair` also writes them back.
  virtual std::vector<Drift> compare(const Limits& limits) const = 0;
  virtual std::vector<Drift> repair(const Limits& limits) = 0;
  // Makes one file hold its value, and says so if it did not.
  virtual std::optional<Drift> restore(const Write& write) = 0;

  // These cover the cgroups beneath this one too.
  virtual std::optional<MemoryUse> memory_use() const = 0;  // in a parent, up to 2 s old
  virtual std::optional<Bytes> memory_charge() const = 0;   // current, but with page cache
  virtual std::optional<Bytes> highest_charge() const = 0;  // on v2, from Linux 5.19
  virtual std::optional<std::chrono::microseconds> cpu_time() const = 0;
  virtual std::vector<pid_t> processes() const = 0;  // as numbered in the caller's pid namespace

  // Nothing also when there is no limit. On v1, `memory_ceiling` takes in the ancestors that a cgroup
  // namespace hides; v2 cannot see them.
  virtual std::optional<Bytes> memory_limit() const = 0;
  virtual std::optional<Bytes> memory_ceiling() const = 0;
  // The write that would bring back the present CPU weight.
  virtual std::optional<Write> cpu_weight() const = 0;

  // Kills by any OOM killer, whoever was short. On v1 kills in the cgroups beneath are not counted.
  virtual std::optional<int64_t> oom_kills() const = 0;
  // Nothing on v1; see OomNotifier.
  virtual std::optional<OomCounters> oom_counters() const = 0;
  // On v1, and on v2 before Linux 6.11, also those that an ancestor's limit refused.
  virtual std::optional<int64_t> refused_forks() const = 0;
  // Processes and threads. Nothing before Linux 6.1.
  virtual std::optional<int64_t> most_processes() const = 0;

  // Null if the cgroup is gone. The notifier may outlive this object.
  virtual std::unique_ptr<OomNotifier> oom_notifier() const = 0;
  // Raises EPOLLPRI when a fork is refused, on kernels that tell. Empty if the cgroup is gone.
  virtual Fd fork_notifier() const = 0;

  virtual void signal(int number) const = 0;
  // Leaves no process, even against a loop of forks.
  virtual void kill() const = 0;
};

// What is mounted at `mount`. A hybrid layout is v1. Throws if it is not a cgroup file system.
Hierarchy find_hierarchy(const std::string& mount = "/sys/fs/cgroup");

// The controllers that slots need and the node lacks.
std::vector<std::string> missing_controllers(const Hierarchy& hierarchy);

// Whether the node has swap and its kernel cannot keep a cgroup out of it.
bool has_unaccounted_swap(const Hierarchy& hierarchy);

// Null if there is no such cgroup.
std::unique_ptr<Cgroup> open(const Hierarchy& hierarchy, const Location& location);
// For questions about memory alone, which on v1 spares opening the other controllers.
std::unique_ptr<const Cgroup> open_memory(const Hierarchy& hierarchy, const std::string& path);

// The writes that make a cgroup hold `limits`, in a safe order. Pure.
std::vector<Write> writes_for(Version version, const Limits& limits);
// The one among them that sets the memory limit.
Write memory_write(Version version, Bytes limit);
// Those that cap its CPU time.
std::vector<Write> cap_writes(Version version, MilliCpu cap);

}  // namespace slotwarden::cgroup
