#include <fmt/core.h>
#include <sys/epoll.h>

#include "shim/cgroup/common.h"
#include "shim/cgroup/parse.h"

namespace slotwarden::cgroup {
namespace {

// memory.events counts `oom` in the cgroup whose limit was reached and in those above it, never beneath.
class V2OomNotifier final : public OomNotifier {
 public:
  explicit V2OomNotifier(Fd events) : events_(std::move(events)), baseline_(read().value_or(0)) {}

  int descriptor() const override { return events_.get(); }
  uint32_t events() const override { return EPOLLPRI; }

  int64_t count() override {
    if (const auto now = read()) count_ = *now - baseline_;
    return count_;
  }

 private:
  std::optional<int64_t> read() const {
    return parse_field(reread(events_.get(), "memory.events").value_or(""), "oom");
  }

  Fd events_;
  int64_t baseline_;
  int64_t count_ = 0;
};

class V2Cgroup final : public CommonCgroup {
 public:
  V2Cgroup(Directory directory, Directory scope)
      : CommonCgroup(Version::kV2), directory_(std::move(directory)), scope_(std::move(scope)) {}

  std::optional<MemoryUse> memory_use() const override { return read_use("anon", "shmem"); }

  std::optional<Bytes> memory_charge() const override {
    const auto charge = directory_.number("memory.current");
    if (!charge) return std::nullopt;
    return Bytes{*charge};
  }

  std::optional<Bytes> highest_charge() const override {
    const auto charge = directory_.number("memory.peak");
    if (!charge) return std::nullopt;
    return Bytes{*charge};
  }

  std::optional<std::chrono::microseconds> cpu_time() const override {
    const auto used = directory_.field("cpu.stat", "usage_usec");
    if (!used) return std::nullopt;
    return std::chrono::microseconds(*used);
  }

  std::optional<Bytes> memory_limit() const override {
    const auto limit = directory_.number("memory.max");
    if (!limit) return std::nullopt;
    return Bytes{*limit};
  }

  std::optional<Bytes> memory_ceiling() const override { return memory_limit(); }
  std::optional<int64_t> oom_kills() const override { return directory_.field("memory.events", "oom_kill"); }

  std::optional<OomCounters> oom_counters() const override {
    const std::string events = directory_.read("memory.events").value_or("");
    const auto ooms = parse_field(events, "oom");
    if (!ooms) return std::nullopt;
    return OomCounters{*ooms, parse_field(events, "oom_kill").value_or(0)};
  }

  std::unique_ptr<OomNotifier> oom_notifier() const override {
    if (!exists()) return nullptr;
    Fd events = scope_.open("memory.events");  // Of two equal limits, the upper one trips.
    return events ? std::make_unique<V2OomNotifier>(std::move(events)) : nullptr;
  }

  void kill() const override {
    if (directory_.write("cgroup.kill", "1") != 0) CommonCgroup::kill();  // before Linux 5.14
  }

 private:
  const Directory& directory(Controller controller) const override {
    return controller == Controller::kCpu ? scope_ : directory_;
  }

  Directory directory_;
  Directory scope_;  // Location::cpu: the same cgroup, or the scope around it
};

}  // namespace

std::vector<Write> v2_writes(const Limits& limits) {
  std::vector<Write> writes;
  if (limits.forbid_swap) writes.push_back({Controller::kMemory, "memory.swap.max", "0"});
  if (limits.memory) {
    writes.push_back({Controller::kMemory, "memory.max", std::to_string(whole_pages(*limits.memory).value)});
  }
  // Written either way, because kubelet turns it on for every container.
  writes.push_back({Controller::kMemory, "memory.oom.group", limits.kill_together ? "1" : "0"});
  if (limits.cpu_share) {
    writes.push_back(
        {Controller::kCpu, "cpu.weight", std::to_string(shares_for(*limits.cpu_share, 1, 10'000))});
  }
  if (limits.cpu_cap) {
    writes.push_back({Controller::kCpu, "cpu.max",
                      fmt::format("{} {}", quota_for(*limits.cpu_cap), kCpuPeriodMicroseconds)});
  }
  return writes;
}

std::unique_ptr<Cgroup> open_v2(const Hierarchy& hierarchy, const Location& location) {
  Directory directory(hierarchy.mount + location.memory);
  Directory scope(hierarchy.mount + location.cpu);
  return directory && scope ? std::make_unique<V2Cgroup>(std::move(directory), std::move(scope)) : nullptr;
}

}  // namespace slotwarden::cgroup
