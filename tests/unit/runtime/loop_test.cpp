#include "common/runtime/loop.h"

#include <gtest/gtest.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <csignal>
#include <optional>
#include <thread>

#include "common/base/fd.h"

namespace slotwarden::runtime {
namespace {

using namespace std::chrono_literals;

TEST(Loop, RunsTimersInOrderAndNotThoseCancelled) {
  Loop loop;
  std::string order;
  auto now = Clock::now();
  Timer last = loop.at(now + 20ms, [&] { loop.stop(); });
  Timer second = loop.at(now + 10ms, [&] { order += "2"; });
  Timer doomed;
  Timer first = loop.at(now, [&] {
    order += "1";
    doomed.cancel();
    first.cancel();
  });
  doomed = loop.at(now, [&] { order += "doomed"; });
  static_cast<void>(loop.at(now, [&] { order += "dropped"; }));
  loop.run();
  EXPECT_EQ(order, "12");
  EXPECT_GE(Clock::now() - now, 20ms);
}

TEST(Loop, RunsEveryTaskPostedFromOtherThreadsInOrder) {
  constexpr int kTasks = 20'000;
  Loop loop;
  int next = 0;
  std::jthread poster([&] {
    for (int i = 0; i < kTasks; ++i) loop.post([&, i] { next += next == i ? 1 : 0; });
  });
  EXPECT_TRUE(loop.run_until([&] { return next == kTasks; }, 60s));
}

TEST(Loop, LetsTimersRunAmongTasksThatPostThemselves) {
  Loop loop;
  Task again = [&] { loop.post(again); };
  again();
  bool fired = false;
  Timer timer = loop.after(1ms, [&] { fired = true; });
  EXPECT_TRUE(loop.run_until([&] { return fired; }, 60s));
}

TEST(Loop, DoesNotWakeWhileIdle) {
  Loop loop;
  int turns = 0;
  loop.run_until([&] { return ++turns < 0; }, 200ms);
  EXPECT_EQ(turns, 2);
}

TEST(Loop, SkipsAReadyDescriptorWhoseWatchHasJustEnded) {
  Loop loop;
  Fd one(eventfd(1, 0));
  Fd two(eventfd(1, 0));
  std::vector<FdWatch> watches;
  int calls = 0;
  auto end_both = [&](uint32_t events) {
    watches.clear();
    calls += events == EPOLLIN ? 1 : 100;
  };
  watches.push_back(loop.watch(one.get(), EPOLLIN, end_both));
  watches.push_back(loop.watch(two.get(), EPOLLIN, end_both));
  loop.run_until([] { return false; }, 20ms);
  EXPECT_EQ(calls, 1);
}

TEST(Loop, KeepsTheRemainingTasksWhenOneThrows) {
  Loop loop;
  bool ran = false;
  loop.post([] { throw std::runtime_error("no"); });
  loop.post([&] { ran = true; });
  EXPECT_THROW(loop.run(), std::runtime_error);
  EXPECT_TRUE(loop.run_until([&] { return ran; }, 60s));
}

TEST(Loop, StopsOnSigtermOrDoesWhatItWasToldInstead) {
  Loop loop;
  loop.stop_on_signals();
  raise(SIGTERM);
  loop.run();
  bool told = false;
  loop.stop_on_signals([&] { told = true; });
  raise(SIGINT);
  EXPECT_TRUE(loop.run_until([&] { return told; }, 60s));
}

TEST(Inbox, DropsItsTasksOnceDestroyed) {
  Loop loop;
  std::optional<Inbox> inbox(std::in_place, loop);
  int calls = 0;
  Inbox::Sender send = inbox->sender();
  auto guarded = inbox->guard([&](int amount) { calls += amount; });
  guarded(1);
  send([&] {
    ++calls;
    inbox.reset();
  });
  send([&] { calls += 10; });
  loop.run_until([&] { return !inbox; }, 60s);
  send([&] { calls += 100; });
  guarded(1000);
  loop.run_until([] { return false; }, 1ms);
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace slotwarden::runtime
