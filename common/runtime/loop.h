#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

namespace slotwarden::runtime {

using Clock = std::chrono::steady_clock;
using Task = std::function<void()>;

// Keeps a timer, a descriptor watch or a stream alive: destroying, assigning over or cancelling the handle
// ends it, also from inside its own callback. Use it on the loop's thread, and not after the loop is gone.
class [[nodiscard]] Handle {
 public:
  Handle() = default;
  explicit Handle(Task cancel) : cancel_(std::move(cancel)) {}
  Handle(Handle&& other) noexcept : cancel_(std::exchange(other.cancel_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(cancel_, other.cancel_);
    return *this;
  }
  ~Handle() { cancel(); }

  void cancel() {
    if (cancel_) std::exchange(cancel_, nullptr)();
  }

 private:
  Task cancel_;
};
using Timer = Handle;
using FdWatch = Handle;

// A single-threaded event loop. It sleeps until a timer is due, a descriptor is ready or a task is posted.
// `post` and `stop` may be called from any thread; everything else belongs to the thread that runs it.
// An exception from a callback leaves through `run`.
class Loop {
 public:
  Loop();
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // Runs `task` soon, after the tasks posted before it, and never inside this call.
  void post(Task task);

  // Runs `task` once. Timers that are due together run in the order they were made.
  Timer at(Clock::time_point when, Task task);
  Timer after(Clock::duration delay, Task task) { return at(Clock::now() + delay, std::move(task)); }

  // Calls `ready` with the events that occurred for as long as any of `events` (EPOLLIN, EPOLLPRI, ...)
  // holds. A descriptor takes one watch, which must end before the descriptor is closed.
  FdWatch watch(int fd, uint32_t events, std::function<void(uint32_t events)> ready);

  // Runs callbacks until `stop`. It may be called again afterwards.
  void run();
  // Runs callbacks until `done()` (true), or until `limit` has passed or `stop` is called (false).
  bool run_until(const std::function<bool()>& done, Clock::duration limit);
  void run_until(const std::function<bool()>& done);
  void stop();

  // From now on SIGTERM and SIGINT stop the loop, or call `instead` on it. For one loop in a process.
  void stop_on_signals(Task instead = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Lets other threads post to a loop on behalf of an object that may be destroyed first: once the inbox is
// gone, its tasks are dropped, even those already posted. Destroy it on the loop's thread, before the loop.
class Inbox {
 public:
  // Copyable, and callable from any thread at any time.
  using Sender = std::function<void(Task)>;

  explicit Inbox(Loop& loop);
  ~Inbox();
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;

  Sender sender() const;
  void post(Task task) const { sender()(std::move(task)); }

  // `callback`, made to do nothing once the inbox is gone. For callbacks that already run on the loop.
  template <class Callback>
  auto guard(Callback callback) const {
    return
        [alive = std::weak_ptr<const void>(alive_), callback = std::move(callback)](auto&&... args) mutable {
          if (!alive.expired()) callback(std::forward<decltype(args)>(args)...);
        };
  }

 private:
  struct Link;
  std::shared_ptr<Link> link_;
  std::shared_ptr<const void> alive_;
};

}  // namespace slotwarden::runtime
