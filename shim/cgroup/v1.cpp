#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>

#include "common/base/error.h"
#include "shim/cgroup/common.h"
#include "shim/cgroup/parse.h"

namespace slotwarden::cgroup {
namespace {

// v1 prints "no limit" as a number just under 2^63.
std::optional<Bytes> unless_unlimited(std::optional<int64_t> limit) {
  if (!limit || *limit > kLargestQuantity) return std::nullopt;
  return Bytes{*limit};
}

// The kernel adds to an eventfd in the act of running out, so no reader can be too late. Empty if the
// cgroup is gone.
Fd subscribe_to_ooms(const Directory& memory) {
  const Fd control = memory.open("memory.oom_control");
  if (!control) return {};
  Fd event(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!event) throw system_error("make an eventfd for", memory.path());
  const int code = memory.write("cgroup.event_control", fmt::format("{} {}", event.get(), control.get()));
  if (code == 0) return event;
  if (!memory.exists()) return {};
  throw system_error("subscribe to OOM events of", memory.path(), code);
}

int64_t take_count(const Fd& event) {
  eventfd_t count = 0;
  return ::eventfd_read(event.get(), &count) == 0 ? static_cast<int64_t>(count) : 0;
}

// The eventfd also fires for each OOM of an ancestor, which the parent's hears too, and once on removal.
// What is left after subtracting those is the cgroup's own. A scope around it counts as its own.
class V1OomNotifier final : public OomNotifier {
 public:
  explicit V1OomNotifier(const Directory& memory)
      : memory_(memory.at(".")),
        above_(subscribe_to_ooms(memory.at(scope_of(memory.path()) == memory.path() ? ".." : "../.."))),
        here_(subscribe_to_ooms(memory)) {}

  int descriptor() const override { return here_.get(); }
  uint32_t events() const override { return EPOLLIN; }

  // The kernel tells the parent first, and removes the files before it fires for removal. Looking in the
  // opposite order can therefore count too few for a moment, and never too many.
  int64_t count() override {
    balance_ += take_count(here_);
    balance_ -= take_count(above_);
    if (balance_ > most_) most_ = balance_ - (memory_.exists() ? 0 : 1);
    return most_;
  }

  // The notice of the removal comes some time after it. One event too many is either that notice, or an OOM
  // that is taken for it.
  void await_last_count() override {
    count();
    pollfd notice{here_.get(), POLLIN, 0};
    if (balance_ > most_) ::poll(&notice, 1, 100);
  }

 private:
  Directory memory_;
  Fd above_;
  Fd here_;
  int64_t balance_ = 0;
  int64_t most_ = 0;
};

using Directories = std::array<Directory, 4>;  // in the order of Controller

class V1Cgroup final : public CommonCgroup {
 public:
  explicit V1Cgroup(Directories directories)
      : CommonCgroup(Version::kV1), directories_(std::move(directories)) {}

  std::optional<MemoryUse> memory_use() const override { return read_use("total_rss", "total_shmem"); }

  std::optional<Bytes> memory_charge() const override {
    const auto charge = memory().number("memory.usage_in_bytes");
    if (!charge) return std::nullopt;
    return Bytes{*charge};
  }

  std::optional<Bytes> highest_charge() const override {
    const auto charge = memory().number("memory.max_usage_in_bytes");
    if (!charge) return std::nullopt;
    return Bytes{*charge};
  }

  std::optional<std::chrono::microseconds> cpu_time() const override {
    const auto nanoseconds = directory(Controller::kCpuacct).number("cpuacct.usage");
    if (!nanoseconds) return std::nullopt;
    return std::chrono::microseconds(*nanoseconds / 1000);
  }

  std::optional<Bytes> memory_limit() const override {
    return unless_unlimited(memory().number("memory.limit_in_bytes"));
  }

  std::optional<Bytes> memory_ceiling() const override {
    // Only the machine's own root has this file. It has no limit, and its statistics are costly.
    if (memory().has("release_agent")) return std::nullopt;
    return unless_unlimited(memory().field("memory.stat", "hierarchical_memory_limit"));
  }

  std::optional<int64_t> oom_kills() const override {
    return memory().field("memory.oom_control", "oom_kill");
  }
  std::optional<OomCounters> oom_counters() const override { return std::nullopt; }

  std::unique_ptr<OomNotifier> oom_notifier() const override {
    auto notifier = std::make_unique<V1OomNotifier>(memory());
    return notifier->descriptor() < 0 ? nullptr : std::move(notifier);
  }

 private:
  const Directory& directory(Controller controller) const override {
    return directories_.at(static_cast<size_t>(controller));
  }
  const Directory& memory() const { return directory(Controller::kMemory); }

  Directories directories_;
};

}  // namespace

// Nothing here stands for kill_together: v1 has no such control, and oom_kill_disable makes tasks hang.
std::vector<Write> v1_writes(const Limits& limits) {
  std::vector<Write> writes;
  if (limits.memory) {
    const std::string bytes = std::to_string(whole_pages(*limits.memory).value);
    writes.push_back({Controller::kMemory, "memory.limit_in_bytes", bytes});
    if (limits.forbid_swap) writes.push_back({Controller::kMemory, "memory.memsw.limit_in_bytes", bytes});
  }
  // memsw bounds only the sum of memory and swap, so it would let a task below its limit be swapped.
  if (limits.forbid_swap) writes.push_back({Controller::kMemory, "memory.swappiness", "0"});
  if (limits.cpu_share) {
    writes.push_back(
        {Controller::kCpu, "cpu.shares", std::to_string(shares_for(*limits.cpu_share, 2, 262'144))});
  }
  if (limits.cpu_cap) {
    writes.push_back({Controller::kCpu, "cpu.cfs_period_us", std::to_string(kCpuPeriodMicroseconds)});
    writes.push_back({Controller::kCpu, "cpu.cfs_quota_us", std::to_string(quota_for(*limits.cpu_cap))});
  }
  return writes;
}

std::unique_ptr<Cgroup> open_v1(const Hierarchy& hierarchy, const Location& location) {
  Directories directories{Directory(hierarchy.mount + "/memory" + location.memory),
                          Directory(hierarchy.mount + "/cpu" + location.cpu),
                          Directory(hierarchy.mount + "/cpuacct" + location.cpuacct),
                          Directory(hierarchy.mount + "/pids" + location.pids)};
  if (std::ranges::any_of(directories, [](const Directory& one) { return !one; })) return nullptr;
  return std::make_unique<V1Cgroup>(std::move(directories));
}

std::unique_ptr<Cgroup> open_v1_memory(const Hierarchy& hierarchy, const std::string& path) {
  Directory memory(hierarchy.mount + "/memory" + path);
  return memory ? std::make_unique<V1Cgroup>(Directories{std::move(memory)}) : nullptr;
}

}  // namespace slotwarden::cgroup
