#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "common/kube/client.h"

namespace slotwarden::kube {

struct ElectionOptions {
  std::string ns;
  std::string name;      // of the Lease
  std::string identity;  // unique among the candidates
  // Others take over once the lease has not changed for this long by their own clocks. The leader renews
  // every fifth of it and gives up after two thirds, which leaves a third for writes already sent to land.
  std::chrono::seconds lease_duration{15};

  std::function<void()> elected;
  // Leadership has ended, other than by `resign`. The election is then over: what the process remembers may
  // be stale, so it should exit.
  std::function<void()> deposed;
};

// Leader election on a coordination.k8s.io Lease, from construction on. It needs get, create and update.
// A lease is not fencing, so writes still need fixed names and preconditions. The client must outlive it.
class Election {
 public:
  Election(Client& client, ElectionOptions options);
  ~Election();

  // Reads the monotonic clock, so it is false at once in a process that was frozen past its lease.
  bool is_leader() const;

  // Leaves the election and frees the lease if it is held, so that another takes over without waiting.
  // `done` follows on the loop within two seconds, whether or not the server answered.
  void resign(std::function<void()> done);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slotwarden::kube
