#pragma once

#include <memory>
#include <vector>

#include "shim/cgroup/cgroup.h"
#include "shim/cgroup/directory.h"

// What v1.cpp and v2.cpp share. Not for use outside this folder.
namespace slotwarden::cgroup {

inline constexpr int64_t kCpuPeriodMicroseconds = 100'000;

// 100 a core, as HTCondor writes it, within the kernel's range.
int64_t shares_for(MilliCpu cpus, int64_t least, int64_t most);
// Microseconds a period. The kernel takes no less than a millisecond.
int64_t quota_for(MilliCpu cpus);
bool node_has_swap();
// The kernel keeps limits in whole pages, and prints them back so.
Bytes whole_pages(Bytes bytes);

std::vector<Write> v1_writes(const Limits& limits);
std::vector<Write> v2_writes(const Limits& limits);
std::unique_ptr<Cgroup> open_v1(const Hierarchy& hierarchy, const Location& location);
std::unique_ptr<Cgroup> open_v1_memory(const Hierarchy& hierarchy, const std::string& path);
std::unique_ptr<Cgroup> open_v2(const Hierarchy& hierarchy, const Location& location);

// The part of the interface that both versions do alike.
class CommonCgroup : public Cgroup {
 public:
  bool exists() const override { return directory(Controller::kMemory).exists(); }
  void apply(const Limits& limits) override;
  std::vector<Drift> compare(const Limits& limits) const override;
  std::vector<Drift> repair(const Limits& limits) override;
  std::optional<Drift> restore(const Write& write) override;
  std::optional<Write> cpu_weight() const override;
  std::vector<pid_t> processes() const override;
  std::optional<int64_t> refused_forks() const override;
  std::optional<int64_t> most_processes() const override;
  Fd fork_notifier() const override;
  void signal(int number) const override;
  void kill() const override;

 protected:
  explicit CommonCgroup(Version version) : version_(version) {}
  virtual const Directory& directory(Controller controller) const = 0;
  std::optional<MemoryUse> read_use(std::string_view anonymous_key, std::string_view shared_key) const;

 private:
  std::optional<Drift> drift_of(const Write& write) const;

  Version version_;
};

}  // namespace slotwarden::cgroup
