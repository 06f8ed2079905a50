#include "shim/install/restarter.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "common/base/error.h"

namespace slotwarden::install {
namespace {

// Programs whose purpose is to start their child again.
constexpr std::array<std::string_view, 3> kSupervisors{"runsv", "s6-supervise", "supervise-daemo"};

bool is_supervised(const Process& process) {
  const auto environment = process_entries(process.pid, "environ", '\0');
  if (std::count(environment.begin(), environment.end(), "SLOTWARDEN_RESTART=signal") > 0) return true;
  const auto parent = find_process(process.parent);
  return parent && std::count(kSupervisors.begin(), kSupervisors.end(), parent->name) > 0;
}

// The innermost service in the process's cgroup path. From a cgroup namespace the path starts with "/../".
std::optional<std::string> service_of(pid_t pid) {
  constexpr std::string_view kSuffix = ".service";
  for (const std::string& line : process_entries(pid, "cgroup", '\n')) {
    const size_t end = line.rfind(kSuffix);
    if (end == std::string::npos) continue;
    const size_t start = line.rfind('/', end) + 1;
    return line.substr(start, end + kSuffix.size() - start);
  }
  return std::nullopt;
}

std::string identity_of(const std::optional<pid_t>& pid) {
  const auto process = pid ? find_process(*pid) : std::nullopt;
  return process ? process->identity : "";
}

}  // namespace

Restarter::Restarter(const Host& host, const Containerd& containerd, const Options& options)
    : host_(host), socket_(containerd.socket), timeout_(options.restart_timeout) {
  if (options.restart == Restart::kNever) {
    obstacle_ = "restarts are turned off";
  } else if (options.restart == Restart::kAuto && !choose_unit(containerd) &&
             !is_supervised(containerd.process)) {
    obstacle_ = "neither systemd nor a known supervisor would start it again";
  }
}

// True if containerd is a service of systemd, rather than something that a service happened to start.
bool Restarter::choose_unit(const Containerd& containerd) {
  if (!host_.status("/run/systemd/system")) return false;
  for (const char* path : {"/usr/bin/systemctl", "/bin/systemctl", "/run/current-system/sw/bin/systemctl"}) {
    if (systemctl_.empty() && host_.status(path)) systemctl_ = path;
  }
  const Process& process = containerd.process;
  std::vector<pid_t> mains{containerd.generated ? process.parent : process.pid};
  // With --log, k3s runs its server in a child.
  if (const auto server = containerd.generated ? find_process(process.parent) : std::nullopt)
    mains.push_back(server->parent);
  const auto unit = service_of(mains.front());
  if (systemctl_.empty() || !unit) return false;
  const auto property = [&](const char* name) {
    return host_.run(systemctl_, {"systemctl", "show", "--property", name, "--", *unit});
  };
  const std::string main = property("MainPID");
  if (std::ranges::none_of(mains, [&](pid_t pid) { return main == fmt::format("MainPID={}\n", pid); }))
    return false;
  unit_ = *unit;
  const std::string mode = property("KillMode");
  if (mode != "KillMode=process\n" && mode != "KillMode=none\n") {
    obstacle_ = fmt::format("{} lacks KillMode=process, so a restart would end the node's pods", unit_);
  }
  return true;
}

// Running containers outlive a restart, but one that is being started fails and may leave its process behind.
// Starts come in bursts, as when the chart brings the operator to this node, so a lull must have lasted a
// while. A node that is never so quiet gets its restart between two starts, or in the end regardless.
void Restarter::await_starting_pods(pid_t containerd) const {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto began = Clock::now();
  auto quiet_since = began;
  Workload last = ask_workload(host_, socket_);
  while (!last.ids.empty() && Clock::now() - began < 30s) {
    std::this_thread::sleep_for(200ms);
    Workload now = ask_workload(host_, socket_);
    // CRI does not list a pod that is being set up. The CNI plugins and the new shim are containerd's
    // children.
    const bool busy = now.starting || now != last || has_children(containerd);
    if (busy) quiet_since = Clock::now();
    if (!busy && (Clock::now() - quiet_since >= 2s || Clock::now() - began >= 15s)) return;
    last = std::move(now);
  }
}

CriState Restarter::restart() const {
  const std::optional<pid_t> old_pid = ask_cri(host_, socket_).listener;
  const std::string old = identity_of(old_pid);
  if (old_pid) await_starting_pods(*old_pid);
  if (!unit_.empty()) {
    // After a failed change the unit may have used up its allowance of starts.
    host_.run(systemctl_, {"systemctl", "reset-failed", "--", unit_});
    host_.run(systemctl_, {"systemctl", "restart", "--no-block", "--", unit_});
  } else if (old_pid && ::kill(*old_pid, SIGTERM) != 0 && errno != ESRCH) {
    throw system_error("signal", "containerd");
  }
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  while (std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    CriState state = ask_cri(host_, socket_);
    const std::string now = identity_of(state.listener);
    if (state.serving && !now.empty() && now != old) return state;
  }
  return {};
}

}  // namespace slotwarden::install
