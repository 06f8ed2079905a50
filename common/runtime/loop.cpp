#include "common/runtime/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <deque>
#include <map>
#include <mutex>
#include <span>

#include "common/base/error.h"
#include "common/base/fd.h"

namespace slotwarden::runtime {
namespace {

// A handler and an eventfd rather than signalfd, which needs the signals blocked in every thread and leaves
// them blocked in child processes.
std::atomic<int> signal_event_fd{-1};

void note_signal(int /*signal*/) {
  int saved = errno;
  eventfd_write(signal_event_fd, 1);
  errno = saved;
}

Fd make_event_fd() {
  Fd fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!fd) throw system_error("create", "an eventfd");
  return fd;
}

void reset_event_fd(int fd) {
  eventfd_t count = 0;
  eventfd_read(fd, &count);
}

}  // namespace

struct Loop::State {
  // Sleeps until something is due or `deadline`, then runs what is due.
  void turn(Clock::time_point deadline) {
    std::array<epoll_event, 64> events{};
    int count = epoll_wait(epoll.get(), events.data(), events.size(), sleep_milliseconds(deadline));
    if (count < 0 && errno != EINTR) throw system_error("wait for", "events");
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      auto watch = watches.find(event.data.u64);
      if (watch == watches.end()) continue;
      auto ready = watch->second;  // a copy, since it may end its own watch
      (*ready)(event.events);
    }
    run_posted();
    for (auto now = Clock::now(); !timers.empty() && timers.begin()->first.first <= now;) {
      timers.extract(timers.begin()).mapped()();
    }
  }

  int sleep_milliseconds(Clock::time_point deadline) {
    if (std::lock_guard lock(mutex); !posted.empty()) return 0;
    if (!timers.empty()) deadline = std::min(deadline, timers.begin()->first.first);
    if (deadline == Clock::time_point::max()) return -1;
    auto now = Clock::now();
    if (deadline <= now) return 0;
    auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - now).count();
    return static_cast<int>(std::min<int64_t>(wait, INT32_MAX));
  }

  // Only those already there, so that tasks which post tasks cannot starve timers and descriptors.
  void run_posted() {
    std::unique_lock lock(mutex);
    for (size_t left = posted.size(); left > 0 && !posted.empty(); --left) {
      Task task = std::move(posted.front());
      posted.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }

  Fd epoll{epoll_create1(EPOLL_CLOEXEC)};
  Fd wake = make_event_fd();
  Fd signals;
  std::atomic<bool> stopping = false;
  uint64_t next_id = 0;
  std::map<std::pair<Clock::time_point, uint64_t>, Task> timers;
  std::map<uint64_t, std::shared_ptr<std::function<void(uint32_t)>>> watches;
  std::mutex mutex;
  std::deque<Task> posted;  // guarded by `mutex`
  FdWatch wake_watch;
  FdWatch signal_watch;
};

Loop::Loop() : state_(std::make_unique<State>()) {
  if (!state_->epoll) throw system_error("create", "an epoll instance");
  int wake = state_->wake.get();
  state_->wake_watch = watch(wake, EPOLLIN, [wake](uint32_t) { reset_event_fd(wake); });
}

Loop::~Loop() {
  if (state_->signals) signal_event_fd = -1;
}

void Loop::post(Task task) {
  std::lock_guard lock(state_->mutex);
  state_->posted.push_back(std::move(task));
  if (state_->posted.size() == 1) eventfd_write(state_->wake.get(), 1);
}

Timer Loop::at(Clock::time_point when, Task task) {
  std::pair key(when, state_->next_id++);
  state_->timers.emplace(key, std::move(task));
  // Extracted first, because the task may own other timers.
  return Timer([state = state_.get(), key] { auto node = state->timers.extract(key); });
}

FdWatch Loop::watch(int fd, uint32_t events, std::function<void(uint32_t)> ready) {
  uint64_t id = state_->next_id++;
  epoll_event event{.events = events, .data = {.u64 = id}};
  if (epoll_ctl(state_->epoll.get(), EPOLL_CTL_ADD, fd, &event) != 0)
    throw system_error("watch", "a descriptor");
  state_->watches.emplace(id, std::make_shared<std::function<void(uint32_t)>>(std::move(ready)));
  return FdWatch([state = state_.get(), fd, id] {
    epoll_ctl(state->epoll.get(), EPOLL_CTL_DEL, fd, nullptr);
    auto node = state->watches.extract(id);
  });
}

void Loop::run() {
  run_until([] { return false; });
}

void Loop::run_until(const std::function<bool()>& done) {
  while (!done() && !state_->stopping.exchange(false)) state_->turn(Clock::time_point::max());
}

bool Loop::run_until(const std::function<bool()>& done, Clock::duration limit) {
  auto deadline = Clock::now() + limit;
  while (!done()) {
    if (state_->stopping.exchange(false) || Clock::now() >= deadline) return false;
    state_->turn(deadline);
  }
  return true;
}

void Loop::stop() {
  state_->stopping = true;
  eventfd_write(state_->wake.get(), 1);
}

void Loop::stop_on_signals(Task instead) {
  state_->signal_watch.cancel();
  state_->signals = make_event_fd();
  signal_event_fd = state_->signals.get();
  state_->signal_watch = watch(signal_event_fd, EPOLLIN, [this, instead = std::move(instead)](uint32_t) {
    reset_event_fd(state_->signals.get());
    instead ? instead() : stop();
  });
  struct sigaction action = {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (int signal : {SIGTERM, SIGINT}) sigaction(signal, &action, nullptr);
}

struct Inbox::Link {
  std::mutex mutex;
  Loop* loop;  // null once the inbox is gone
};

Inbox::Inbox(Loop& loop) : link_(std::make_shared<Link>()), alive_(std::make_shared<char>()) {
  link_->loop = &loop;
}

Inbox::~Inbox() {
  std::lock_guard lock(link_->mutex);
  link_->loop = nullptr;
}

Inbox::Sender Inbox::sender() const {
  return [link = link_](Task task) {
    std::lock_guard lock(link->mutex);
    if (link->loop == nullptr) return;
    link->loop->post([link, task = std::move(task)] {
      if (link->loop != nullptr) task();  // only this thread writes it
    });
  };
}

}  // namespace slotwarden::runtime
