#include "shim/slot/first_process.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>

#include "shim/hook/runtime_watcher.h"

namespace slotwarden::slot {
namespace {

using namespace std::string_literals;

std::string status_with(const std::string& pids, const std::string& set) {
  return "Name:\tsh\nNSpid:\t" + pids + "\n" + set + ":\t0000000000004000\n";
}

TEST(Delivery, TheFirstProcessOfANamespaceGetsOnlyTheSignalsThatItHandles) {
  EXPECT_EQ(delivery_of(SIGTERM, status_with("4711\t1", "SigPnd")), Delivery::kDropped);
  EXPECT_EQ(delivery_of(SIGKILL, status_with("4711\t1", "SigPnd")), Delivery::kDelivered);
  EXPECT_EQ(delivery_of(SIGTERM, status_with("4711\t1", "SigCgt")), Delivery::kDelivered);
  EXPECT_EQ(delivery_of(SIGQUIT, status_with("4711\t1", "SigCgt")), Delivery::kDropped);
  EXPECT_EQ(delivery_of(SIGTERM, status_with("4711\t1", "SigBlk")), Delivery::kBlocked);
}

TEST(Delivery, AnyOtherProcessGetsAllThatItDoesNotIgnore) {
  EXPECT_EQ(delivery_of(SIGTERM, status_with("4711\t11", "SigPnd")), Delivery::kDelivered);
  EXPECT_EQ(delivery_of(SIGTERM, status_with("4711\t11", "SigIgn")), Delivery::kDropped);
}

// Runs `body` in a child, and returns once that has ended and is not yet reaped.
FirstProcess zombie_after(void (*body)(), pid_t& child) {
  child = ::fork();
  if (child == 0) body();
  FirstProcess process(child);
  pollfd ended{process.descriptor(), POLLIN, 0};
  ::poll(&ended, 1, -1);
  return process;
}

TEST(FirstProcess, HasTheStatusThatItsParentWillGet) {
  pid_t child = 0;
  const FirstProcess failed = zombie_after([] { ::_exit(3); }, child);
  EXPECT_EQ(failed.wait_status(), W_EXITCODE(3, 0));
  EXPECT_FALSE(failed.stat().value().has_executed);
  ::waitpid(child, nullptr, 0);
  EXPECT_FALSE(failed.stat());

  EXPECT_EQ(zombie_after([] { ::kill(::getpid(), SIGKILL); }, child).wait_status(), W_EXITCODE(0, SIGKILL));
  ::waitpid(child, nullptr, 0);
}

TEST(RuntimeCalls, AreReadFromTheCommandLinesOfContainerdsShim) {
  const auto call = [](const std::string& rest) {
    return hook::parse_runtime_call("runc\0--root\0/run/runc\0--log\0/b/log.json\0"s + rest, "c1");
  };
  EXPECT_EQ(call("start\0c1\0"s), hook::RuntimeCall{.starts = true});
  EXPECT_EQ(call("kill\0c1\0"s + "3"), hook::RuntimeCall{.signal = SIGQUIT});
  EXPECT_EQ(call("kill\0--all\0c1\0"s + "9"), hook::RuntimeCall{.signal = SIGKILL});
  EXPECT_EQ(call("delete\0--force\0c1\0"s), hook::RuntimeCall{.signal = SIGKILL});
  EXPECT_EQ(call("kill\0c2\0"s + "15"), hook::RuntimeCall{});
  EXPECT_EQ(call("exec\0--process\0/tmp/p\0c1\0"s), hook::RuntimeCall{});
}

}  // namespace
}  // namespace slotwarden::slot
