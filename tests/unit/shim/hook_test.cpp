#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "shim/hook/input.h"
#include "shim/hook/seccomp_filter.h"
#include "shim/hook/termination.h"
#include "tests/unit/shim/scratch.h"

namespace slotwarden::hook {
namespace {

TEST(HookInput, KubeletsSharesAreReadBackAsTheRequest) {
  for (const int64_t millicores : {3, 50, 333, 1000, 8001}) {
    const std::string config =
        fmt::format(R"({{"linux":{{"resources":{{"cpu":{{"shares":{}}}}}}}}})", millicores * 1024 / 1000);
    EXPECT_EQ(parse_config(config).runtime.cpu_request, MilliCpu{millicores});
  }
}

TEST(HookInput, EachOfOcisWaysToSayNoLimitIsUnderstood) {
  const slot::RuntimeLimits runtime =
      parse_config(
          R"({"linux":{"resources":{"memory":{"limit":-1},"pids":{"limit":0},"cpu":{"shares":2,"quota":null}}},
                       "process":{"rlimits":[{"type":"RLIMIT_CORE","hard":18446744073709551615}]}})")
          .runtime;
  EXPECT_FALSE(runtime.memory || runtime.processes || runtime.cpu_request || runtime.cpu_cap);
  EXPECT_EQ(runtime.rlimits.at("core"), slot::kUnlimited);
}

TEST(HookInput, ABadValueIsNamed) {
  EXPECT_THAT([] { parse_config(R"({"annotations":{"slotwarden.dev/memory":"2GB"}})"); },
              fails_with("slotwarden.dev/memory"));
  EXPECT_THAT([] { parse_config(R"({"annotations":{"io.kubernetes.cri.sandbox-uid":"../x"}})"); },
              fails_with("sandbox-uid"));
  EXPECT_THAT([] { parse_config(R"({"annotations":{"io.kubernetes.cri.sandbox-id":"a"}})"); },
              fails_with("uid"));
  EXPECT_THAT([] { parse_config(R"({"mounts":7})"); }, fails_with("mounts"));
  EXPECT_THAT([] { parse_state(std::string(100'000, '[')); }, fails_with("nested"));
  EXPECT_THAT([] { parse_state(R"({"pid":1})"); }, fails_with("no id"));
}

Config pod_with(std::vector<Mount> mounts) {
  return {.pod = {.uid = "u"}, .container = "task", .runtime = {.in_pod = true}, .mounts = std::move(mounts)};
}

const std::string kKubeletsFile = "/var/lib/kubelet/pods/u/containers/task/5e1f";

TEST(TerminationFile, InAPodItIsKubeletsFileWhereverThatIsMounted) {
  EXPECT_EQ(find_termination_file(
                pod_with({{"/etc/hosts", "/dev/termination-log"}, {kKubeletsFile, "/tmp/end"}}), "/b"),
            kKubeletsFile);
}

TEST(TerminationFile, NoVolumeAndNoOtherPodsFileIsTakenForIt) {
  for (const char* source : {"/var/lib/kubelet/pods/u/volume-subpaths/containers/task/0",
                             "/var/lib/kubelet/pods/v/containers/task/5e1f",
                             "/var/lib/kubelet/pods/u/containers/task/../../etc-hosts"}) {
    EXPECT_EQ(find_termination_file(pod_with({{source, "/dev/termination-log"}}), "/b"), "") << source;
  }
}

TEST(TerminationFile, InABundleItsSourceMayBeRelative) {
  EXPECT_EQ(find_termination_file({.mounts = {{"end.json", "/dev/termination-log"}}}, "/b"), "/b/end.json");
}

TEST(TerminationFile, WhatTheContainerWritesAfterwardsIsOnlyItsMessage) {
  const Scratch disk;
  std::ofstream containers_view(disk.path("/end"));
  take_termination_file(disk.path("/end"), {});
  containers_view << encode_verdict({.reason = Reason::kEvicted}) << std::flush;
  EXPECT_EQ(find_verdict(disk.read("/end")), Verdict{});
  write_verdict(disk.path("/end"), {});
  EXPECT_EQ(find_verdict(disk.read("/end")),
            Verdict{.task_message = encode_verdict({.reason = Reason::kEvicted})});
}

TEST(TerminationFile, AFolderOrAPipeIsRefused) {
  const Scratch disk;
  ASSERT_EQ(::mkfifo(disk.path("/pipe").c_str(), 0600), 0);
  EXPECT_THAT([&] { take_termination_file(disk.path("/pipe"), {}); }, fails_with("not a regular file"));
  EXPECT_THAT([&] { take_termination_file(disk.path(), {}); }, fails_with("not a regular file"));
}

TEST(HookSeccompDeathTest, ItOpensNoSocketRunsNoProgramAndMakesNoNamespace) {
  const auto denied = [] {
    load_seccomp_filter();
    const bool no_socket = ::socket(AF_UNIX, SOCK_STREAM, 0) < 0 && errno == ENOSYS;
    const bool no_program = ::execl("/bin/false", "false", nullptr) < 0 && errno == ENOSYS;
    const bool no_namespace =
        ::syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0) < 0 && errno == ENOSYS;
    // Before _exit, AddressSanitizer would make a call that is denied.
    ::syscall(SYS_exit_group, no_socket && no_program && no_namespace ? 0 : 1);
  };
  EXPECT_EXIT(denied(), ::testing::ExitedWithCode(0), "");
}

TEST(HookSeccompDeathTest, AChildMayShareNothingWithIt) {
  const auto denied = [] {
    load_seccomp_filter();
    const bool refused = ::syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0) < 0 && errno == ENOSYS;
    ::syscall(SYS_exit_group, refused ? 0 : 1);
  };
  EXPECT_EXIT(denied(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace slotwarden::hook
