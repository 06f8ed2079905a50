#pragma once

#include "operator/controller/clock.h"
#include "operator/controller/state.h"
#include "operator/controller/watches.h"
#include "operator/effects/reporter.h"
#include "operator/effects/writer.h"

namespace slotwarden::controller {

// The leader's loop, from construction on: events and answers go into the state, a cycle follows, and its
// effects are carried out. One thread, the loop's, owns all of it.
class Controller {
 public:
  // The client and the registry must outlive it, and the loop must not run once it is destroyed.
  Controller(kube::Client& client, metrics::Registry& metrics, const Options& options,
             const std::string& identity);

  // Whether it has listed everything and is matching.
  bool ready() const { return state_.is_listed(); }
  // Whether the node is cordoned and may still have pods with our finalizer, for which a drain would wait.
  bool is_needed_to_drain(const std::string& node) const;

 private:
  template <class Input>
  void take(Input input);
  void schedule_cycle(runtime::Clock::time_point when);
  void cycle();

  runtime::Loop& loop_;
  metrics::Registry& metrics_;
  Clock clock_;
  State state_;
  effects::Writer writer_;
  effects::Reporter reporter_;
  Watches watches_;
  runtime::Timer timer_;
  std::optional<runtime::Clock::time_point> next_cycle_;
  runtime::Clock::time_point last_cycle_;
};

}  // namespace slotwarden::controller
