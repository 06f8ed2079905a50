#pragma once

#include <optional>
#include <string>

#include "shim/install/containerd.h"
#include "shim/install/install.h"

namespace slotwarden::install {

// Restarts containerd without ending its containers. The way is chosen while containerd is healthy, so that
// it also serves a rollback. `host` must outlive it.
class Restarter {
 public:
  Restarter(const Host& host, const Containerd& containerd, const Options& options);

  // Why containerd must be left to the admin, if it must.
  const std::optional<std::string>& obstacle() const { return obstacle_; }

  // Lets pods that are starting finish, for up to 30 s. Then
  // waits until a new containerd serves CRI, or for Options::restart_timeout; `serving` tells which.
  CriState restart() const;

 private:
  bool choose_unit(const Containerd& containerd);
  void await_starting_pods(pid_t containerd) const;

  const Host& host_;
  std::string socket_;
  std::chrono::seconds timeout_;
  std::string systemctl_;
  std::string unit_;  // Empty: by signal.
  std::optional<std::string> obstacle_;
};

}  // namespace slotwarden::install
