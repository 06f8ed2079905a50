#include "shim/slot/judge.h"

#include <gmock/gmock.h>

#include "shim/slot/kernel_log.h"

namespace slotwarden::slot {
namespace {

using namespace std::chrono_literals;

const SlotRecord kInPod{.cgroup = {"/kubepods/pod1/c1", "/", "/", "/kubepods/pod1/c1"},
                        .pod_cgroup = cgroup::Location{.memory = "/kubepods/pod1"},
                        .limits = {.memory = kMiB * 64, .kill_together = true},
                        .max_runtime = 60s};

TEST(Judge, AMemoryVerdictGivesTheLimitTheUseTheTmpfsPartAndTheVictim) {
  const Evidence evidence{.oom_kills = 1,
                          .limit_kills = 1,
                          .killed_process = "cp (pid 9)",
                          .use_at_kill = {{kMiB * 3, kMiB * 60}}};
  EXPECT_EQ(judge(kInPod, evidence).message,
            "The task reached its memory limit of 64Mi and the kernel killed cp (pid 9). Its measured use "
            "was 63Mi, "
            "with 60Mi in /dev/shm or another tmpfs.");
}

TEST(Judge, ASampleFromLongBeforeTheKillIsNotGivenAsTheUse) {
  const Verdict verdict = judge(kInPod, {.oom_kills = 1, .limit_kills = 1, .peak = {{kMiB, {}}}});
  EXPECT_FALSE(verdict.peak_memory);
  EXPECT_EQ(verdict.message, "The task reached its memory limit of 64Mi and the kernel killed a process.");
}

TEST(Judge, ThePolicysRuntimeIsGivenWithItsVerdict) {
  const Verdict verdict = judge(kInPod, {.cause = Cause{Cause::Kind::kRuntimeExceeded, "Too long."}});
  EXPECT_EQ(verdict.reason, Reason::kRuntimeExceeded);
  EXPECT_EQ(verdict.runtime_limit, Duration(60s));
}

TEST(Judge, AnEvictionThatComesAfterTheEndChangesNothing) {
  EXPECT_EQ(judge(kInPod, merged({.ended = 5s}, {.cause = Cause{}})).reason, Reason::kExited);
}

TEST(Judge, ThePodsCountersCountOnlyFromTheContainersStart) {
  const auto reason = [](cgroup::OomCounters at_end) {
    return judge(kInPod, evidence_from_pod({3, 2}, at_end)).reason;
  };
  EXPECT_EQ(reason({3, 2}), Reason::kExited);
  EXPECT_EQ(reason({4, 2}), Reason::kExited);
  EXPECT_EQ(reason({3, 3}), Reason::kNodeOutOfMemory);
  EXPECT_EQ(reason({4, 3}), Reason::kMemoryLimitExceeded);
}

Evidence from_log(std::initializer_list<std::string> messages, const std::string& header = "6,1,5000000,-;") {
  KernelLogParser parser(kInPod, 2s);
  for (const std::string& message : messages) parser.feed(header + message + '\n');
  return parser.evidence();
}

std::string kill_line(const std::string& short_of, const std::string& victim_in,
                      const std::string& name = "dd") {
  return "oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=/,mems_allowed=0," + short_of +
         ",task_memcg=" + victim_in + ",task=" + name + ",pid=42,uid=0";
}

const std::string kOwnKill = kill_line("oom_memcg=/outer/kubepods/pod1", "/outer/kubepods/pod1/c1");

TEST(KernelLog, V1ReportsGiveTheTotalsAndPathsFromTheMachinesRoot) {
  EXPECT_EQ(from_log({"Memory cgroup stats for /x:", "rss 0", "shmem 0", "total_rss 300", "total_rss_huge 0",
                      "total_shmem 20", kOwnKill}),
            (Evidence{.oom_kills = 1,
                      .limit_kills = 1,
                      .killed_process = "dd (pid 42)",
                      .use_at_kill = {{{300}, {20}}}}));
}

TEST(KernelLog, StatisticsThatLagBehindTheChargeGiveNoUse) {
  const std::string charge = "memory: usage 32kB, limit 32kB, failcnt 93";
  const auto on_v1 = [&](const char* kernel, const char* cache) {
    return from_log({charge, kernel, "Memory cgroup stats for /x:", cache, "total_rss 100",
                     "total_shmem 9000", kOwnKill})
        .use_at_kill;
  };
  const cgroup::MemoryUse printed{{100}, {9000}};
  EXPECT_FALSE(on_v1("kmem: usage 1kB, limit 99kB", "total_cache 9000"));
  EXPECT_FALSE(on_v1("kmem: usage 1kB, limit 99kB", "total_cache 31000"));
  EXPECT_EQ(on_v1("kmem: usage 12kB, limit 99kB", "total_cache 20000"), printed);
  EXPECT_EQ(on_v1("kmem: usage 22kB, limit 99kB", "total_cache 9000"), printed);

  const auto on_v2 = [&](const char* kernel, const char* sockets) {
    return from_log({charge, "anon 100", "file 9000", kernel, sockets, "shmem 9000", kOwnKill}).use_at_kill;
  };
  EXPECT_FALSE(on_v2("kernel 1000", "sock 0"));
  EXPECT_EQ(on_v2("kernel 22000", "sock 0"), printed);
  EXPECT_EQ(on_v2("kernel 1000", "sock 22000"), printed);
  EXPECT_EQ(on_v2("kernel_stack 1000", "sock 0"), printed) << "an older kernel gives no total of its own use";
}

TEST(KernelLog, OlderKernelsPrintTheStatisticsAsOneMessageThatMayBeCut) {
  EXPECT_EQ(from_log({R"(anon 300\x0afile 9\x0ashmem 20\x0aanon_thp 1)", kOwnKill}).use_at_kill,
            (cgroup::MemoryUse{{300}, {20}}));
  EXPECT_FALSE(from_log({R"(rss 0\x0ashmem 0\x0atotal_rss 300\x0atotal_shmem 2)", kOwnKill}).use_at_kill);
}

TEST(KernelLog, AKillByTheNodeOrAnAncestorIsNotTheSlots) {
  for (const char* short_of : {"global_oom", "oom_memcg=/kubepods"}) {
    EXPECT_EQ(from_log({"anon 1", "shmem 1", kill_line(short_of, "/kubepods/pod1/c1")}),
              (Evidence{.oom_kills = 1, .killed_process = "dd (pid 42)"}));
  }
}

TEST(KernelLog, TheScopeAroundCrunsCgroupIsTheSlot) {
  KernelLogParser parser({.cgroup = {.memory = "/a.slice/c.scope/container"}});
  parser.feed("6,1,5,-;" + kill_line("oom_memcg=/a.slice/c.scope", "/a.slice/c.scope/container"));
  EXPECT_EQ(parser.evidence().limit_kills, 1);
}

TEST(KernelLog, AnotherContainersReportSaysNothingAboutThisOne) {
  EXPECT_EQ(from_log({kill_line("oom_memcg=/kubepods/pod1", "/kubepods/pod1/c12")}), Evidence{});
  EXPECT_FALSE(from_log({"anon 1", "shmem 1", kill_line("global_oom", "/other"), kOwnKill}).use_at_kill);
}

TEST(KernelLog, AProcessesNameDecidesNothing) {
  const Evidence evidence =
      from_log({kill_line("global_oom", "/kubepods/pod1/c1", "a,oom_memcg=/kubepods/pod1,pid=1")});
  EXPECT_EQ(evidence.limit_kills, 0);
  EXPECT_THAT(evidence.killed_process, ::testing::EndsWith("(pid 42)"));
}

TEST(KernelLog, WhatProgramsWroteAndWhatCameBeforeTheStartIsIgnored) {
  EXPECT_EQ(from_log({kOwnKill}, "14,1,5000000,-;"), Evidence{});
  EXPECT_EQ(from_log({kOwnKill}, "6,1,1000000,-;"), Evidence{});
}

TEST(KernelLog, ARefusedForkIsFound) {
  EXPECT_EQ(from_log({"cgroup: fork rejected by pids controller in /kubepods/pod1/c1"}).refused_forks, 1);
  EXPECT_EQ(from_log({"cgroup: fork rejected by pids controller in /kubepods/pod1/c2"}).refused_forks, 0);
}

}  // namespace
}  // namespace slotwarden::slot
