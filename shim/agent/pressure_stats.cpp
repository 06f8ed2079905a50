#include "shim/agent/pressure_stats.h"

#include <charconv>
#include <filesystem>

#include "common/base/error.h"
#include "common/base/files.h"
#include "shim/cgroup/parse.h"

namespace slotwarden::agent {
namespace {

constexpr size_t kLargestKernelFile = size_t{1} << 20;
constexpr int64_t kPagesPerLimitHit = 32;  // The least that the kernel reclaims at once (SWAP_CLUSTER_MAX).
constexpr int kMostThreadsExamined = 512;

int64_t count_of(std::string_view text, std::string_view key) {
  return cgroup::parse_field(text, key).value_or(0);
}

// Empty if it cannot be read: pressure files exist and refuse on a kernel booted with psi=0, and the files of
// a process that has just exited fail in several ways.
std::string content_if_readable(const std::string& path) {
  try {
    return read_file_if_present(path, kLargestKernelFile).value_or("");
  } catch (const Error&) {
    return "";
  }
}

// A hybrid layout keeps pressure in a v2 hierarchy without controllers.
std::optional<double> read_stall(const cgroup::Hierarchy& hierarchy, const std::string& proc,
                                 const std::string& resource) {
  const std::string top = hierarchy.mount + (hierarchy.version == cgroup::Version::kV1 ? "/unified/" : "/");
  const auto enclosing = parse_stall(content_if_readable(top + resource + ".pressure"));
  return enclosing ? enclosing : parse_stall(content_if_readable(proc + "/pressure/" + resource));
}

// How often the limit of the cgroup at `path` itself was reached.
int64_t limit_hits(const cgroup::Hierarchy& hierarchy, const std::string& path) {
  if (hierarchy.version == cgroup::Version::kV1) {
    return cgroup::parse_number(content_if_readable(hierarchy.mount + "/memory" + path + "/memory.failcnt"))
        .value_or(0);
  }
  return count_of(content_if_readable(hierarchy.mount + path + "/memory.events.local"), "max");
}

// The state follows the command's name, which is in brackets and may hold any character.
bool is_runnable(std::string_view stat) {
  const size_t name_end = stat.rfind(')');
  return name_end != stat.npos && stat.substr(name_end).starts_with(") R");
}

}  // namespace

std::optional<double> parse_stall(std::string_view text) {
  constexpr std::string_view kLabel = "some avg10=";
  double percent = 0;
  if (!text.starts_with(kLabel) ||
      std::from_chars(text.data() + kLabel.size(), text.data() + text.size(), percent).ec != std::errc()) {
    return std::nullopt;
  }
  return percent;
}

PressureStats read_pressure_stats(const slot::MemorySources& sources, const std::string& proc) {
  const std::string vmstat = read_file(proc + "/vmstat", kLargestKernelFile);
  const std::string meminfo = read_file(proc + "/meminfo", kLargestKernelFile);
  int64_t hits = limit_hits(sources.hierarchy, "");
  if (sources.enclosing != "/") hits += limit_hits(sources.hierarchy, sources.enclosing);
  // pgsteal_kswapd and pgsteal_direct leave out what a cgroup's limit causes; the other two count everything.
  return {.memory_stall = read_stall(sources.hierarchy, proc, "memory"),
          .cpu_stall = read_stall(sources.hierarchy, proc, "cpu"),
          .reclaimed = count_of(vmstat, "pgsteal_anon") + count_of(vmstat, "pgsteal_file"),
          .reclaimed_for_node = count_of(vmstat, "pgsteal_kswapd") + count_of(vmstat, "pgsteal_direct") +
                                hits * kPagesPerLimitHit,
          .swapped = kKiB * (count_of(meminfo, "SwapTotal:") - count_of(meminfo, "SwapFree:"))};
}

int32_t count_busy_threads(const std::vector<pid_t>& processes, const std::string& proc) {
  int32_t busy = 0;
  int examined = 0;
  for (const pid_t pid : processes) {
    std::error_code gone;
    for (std::filesystem::directory_iterator thread(fmt::format("{}/{}/task", proc, pid), gone), end;
         !gone && thread != end; thread.increment(gone)) {
      if (++examined > kMostThreadsExamined) return busy;
      if (is_runnable(content_if_readable(thread->path() / "stat"))) ++busy;
    }
  }
  return busy;
}

}  // namespace slotwarden::agent
