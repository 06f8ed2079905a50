#include "shim/nri/plugin.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "shim/install/failure.h"
#include "shim/install/runc_handlers.h"
#include "shim/nri/session.h"

namespace slotwarden::nri {
namespace {

using install::Failure;
using namespace std::chrono_literals;

constexpr const char* kNriOff = "NriOff";
constexpr const char* kNriDisconnected = "NriDisconnected";
constexpr auto kPatience = 3s;
// Tasks that start meanwhile are requeued, so it is short. A node that is unfit stays so, and is asked
// rarely.
constexpr std::chrono::milliseconds kRetryPause = 200ms;
constexpr std::chrono::milliseconds kUnfitPause = 5s;
constexpr std::chrono::seconds kLongestProbePause = 2min;

install::Status disconnected(std::string_view cause) {
  return {
      .reason = kNriDisconnected,
      .message = fmt::format("the agent is not connected to containerd's NRI: {}; it keeps trying", cause)};
}

install::Status connected(const std::string& hook, const std::set<std::string>& handlers) {
  if (!handlers.contains("")) {
    return {
        .reason = install::kUnknownRuntime,
        .message =
            "installer.mode=nri needs runc as containerd's default runtime, and that one's --version does "
            "not name runc; with crun, set installer.mode=handler"};
  }
  return {.working = true,
          .reason = "Installed",
          .message = fmt::format("containerd runs {}, through NRI", hook),
          .runc_handlers = handlers};
}

Failure nri_is_off(const std::string& socket) {
  return Failure(kNriOff,
                 "containerd does not listen on {}. It needs version 1.7 or later, with disable = false and "
                 "disable_connections = false under [plugins.\"io.containerd.nri.v1.nri\"] in its "
                 "configuration; set these and restart it. If its socket_path is another, set "
                 "installer.nriSocket",
                 socket);
}

// A node may run several containerds, and the last to start takes the socket.
void check_listener(const Fd& peer, const std::string& socket, pid_t containerd) {
  ucred owner{};
  socklen_t size = sizeof owner;
  if (::getsockopt(peer.get(), SOL_SOCKET, SO_PEERCRED, &owner, &size) == 0 && owner.pid == containerd)
    return;
  throw Failure(install::kUnknownRuntime,
                "{} belongs to process {}, and not to kubelet's containerd; set installer.nriSocket to that "
                "one's socket_path",
                socket, owner.pid);
}

void send_all(const Fd& peer, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(peer.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw system_error("write to", "its socket");
    if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
  }
}

// A handler's program may have been slow or absent when it was asked. Returns true once one that is not among
// `known` proves to be runc, and false when stopped.
bool await_new_handler(const std::stop_token& stop, const install::Host& host,
                       const install::Containerd& containerd, const std::set<std::string>& known) {
  std::mutex mutex;
  std::condition_variable_any never;
  for (auto pause = 2s;; pause = std::min(2 * pause, kLongestProbePause)) {
    std::unique_lock lock(mutex);
    if (never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) return false;
    try {
      if (!std::ranges::includes(known, install::find_runc_handlers(host, containerd))) return true;
    } catch (const std::exception&) {
      continue;  // If containerd has gone, so has the connection.
    }
  }
}

}  // namespace

Plugin::Plugin(install::Options options, std::string hook)
    : options_(std::move(options)),
      hook_(std::move(hook)),
      status_(disconnected("containerd has yet to answer")),
      thread_([this](const std::stop_token& stop) { keep_connected(stop); }) {}

install::Status Plugin::status() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [this] { return status_.working; });
  return status_;
}

void Plugin::set_status(install::Status status) {
  const std::scoped_lock lock(mutex_);
  status_ = std::move(status);
  changed_.notify_all();
}

void Plugin::keep_connected(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    install::Status fault = disconnected("it has closed the connection");
    try {
      serve(stop);
    } catch (const Failure& failure) {
      fault = {.reason = failure.reason(), .message = failure.what()};
    } catch (const std::exception& error) {
      fault = disconnected(error.what());
    }
    const auto pause = fault.reason == install::kUnknownRuntime ? kUnfitPause : kRetryPause;
    set_status(std::move(fault));
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, pause, [] { return false; });
  }
}

void Plugin::serve(const std::stop_token& stop) {
  const install::Host host(options_.host_root);
  const std::string& socket = options_.nri_socket;
  if (!host.status(socket)) throw nri_is_off(socket);
  // The handlers are examined first, since NRI waits for one new plugin at a time. Even if none is runc, only
  // a plugin that is connected can refuse a container.
  const install::Containerd containerd = install::find_containerd(host, options_.socket);
  const std::set<std::string> handlers = install::find_runc_handlers(host, containerd);
  const Fd peer = install::connect_to(host.locate(socket));
  if (!peer) throw nri_is_off(socket);
  check_listener(peer, socket, containerd.process.pid);

  const auto hang_up = [&] { ::shutdown(peer.get(), SHUT_RDWR); };
  const std::stop_callback on_stop(stop, hang_up);
  const std::jthread probe([&](const std::stop_token& served) {
    if (await_new_handler(served, host, containerd, handlers)) hang_up();  // to begin anew with it
  });
  Session session({hook_, handlers});
  send_all(peer, Session::registration());
  std::array<char, 16384> buffer;
  for (bool announced = false;;) {
    const ssize_t got = ::recv(peer.get(), buffer.data(), buffer.size(), 0);
    // The socket times out when idle. Only before the start is that a fault: containerd may have given up on
    // a plugin without closing its connection.
    if (got < 0 && (errno == EINTR || (errno == EAGAIN && announced))) continue;
    if (got < 0) throw system_error("read from", "its socket");
    if (got == 0) return;
    send_all(peer, session.answer({buffer.data(), static_cast<size_t>(got)}));
    if (announced || !session.is_synchronized()) continue;
    announced = true;
    set_status(connected(hook_, handlers));
  }
}

}  // namespace slotwarden::nri
