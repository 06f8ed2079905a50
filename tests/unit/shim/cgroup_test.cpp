#include "shim/cgroup/cgroup.h"

#include "shim/cgroup/parse.h"
#include "tests/unit/shim/scratch.h"

namespace slotwarden::cgroup {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

const Limits kEverything{.memory = kMiB * 700,
                         .forbid_swap = true,
                         .kill_together = true,
                         .cpu_share = kCore * 8,
                         .cpu_cap = MilliCpu{1500},
                         .processes = 64};

std::vector<std::string> spelt(Version version, const Limits& limits) {
  std::vector<std::string> lines;
  for (const Write& write : writes_for(version, limits)) lines.push_back(write.file + '=' + write.value);
  return lines;
}

TEST(CgroupWrites, V1LowersTheLimitBeforeMemsw) {
  EXPECT_THAT(spelt(Version::kV1, kEverything),
              ElementsAre("memory.limit_in_bytes=734003200", "memory.memsw.limit_in_bytes=734003200",
                          "memory.swappiness=0", "cpu.shares=800", "cpu.cfs_period_us=100000",
                          "cpu.cfs_quota_us=150000", "pids.max=64"));
}

TEST(CgroupWrites, V2HasTheSameHundredACore) {
  EXPECT_THAT(spelt(Version::kV2, kEverything),
              ElementsAre("memory.swap.max=0", "memory.max=734003200", "memory.oom.group=1", "cpu.weight=800",
                          "cpu.max=150000 100000", "pids.max=64"));
}

TEST(CgroupWrites, KillProcessUndoesKubeletsGroupKill) {
  EXPECT_THAT(spelt(Version::kV2, {}), ElementsAre("memory.oom.group=0"));
}

TEST(CgroupText, AFieldIsMatchedAsAWholeWord) {
  EXPECT_EQ(parse_field("oom_kill_disable 1\nunder_oom 0\noom_kill 3\n", "oom_kill"), 3);
  EXPECT_EQ(parse_field("MemTotal:       2048 kB", "MemTotal:"), 2048);
  EXPECT_EQ(parse_field("anon_thp 5\nanon\n", "anon"), std::nullopt);
}

TEST(CgroupText, OnlyAWholeNumberIsANumber) {
  EXPECT_EQ(parse_number(" 42\n"), 42);
  for (const char* text : {"", "max\n", "-1", "4x", "99999999999999999999"})
    EXPECT_FALSE(parse_number(text)) << text;
}

TEST(CgroupText, V1ControllersMayBeMountedTogetherAndHaveDifferentPaths) {
  EXPECT_EQ(
      parse_membership(Version::kV1, "4:memory:/a/b:c\n3:cpu,cpuacct:/b\n2:cpuset:/x\n1:pids:/c\n0::/d\n"),
      (Location{"/a/b:c", "/b", "/b", "/c"}));
  EXPECT_EQ(parse_membership(Version::kV2, "1:name=systemd:/x\n0::/d\n"), (Location{"/d", "/d", "/d", "/d"}));
}

TEST(CgroupText, UnderCrunAndSystemdTheWeightBelongsOnTheScope) {
  const Location location = parse_membership(Version::kV2, "0::/a.slice/crun-1.scope/container\n");
  EXPECT_EQ(location.cpu, "/a.slice/crun-1.scope");
  EXPECT_EQ(location.memory, "/a.slice/crun-1.scope/container");
}

TEST(CgroupText, AMissingControllerOrAPathOutsideTheNamespaceIsRefused) {
  EXPECT_THAT([] { parse_membership(Version::kV1, "4:memory:/a\n3:cpu,cpuacct:/b\n"); }, fails_with("pids"));
  EXPECT_THAT([] { parse_membership(Version::kV2, "0::/../other\n"); }, fails_with("outside"));
}

TEST(CgroupText, ThePodIsFoundUnderEitherDriverHoweverDeepTheContainer) {
  const auto pod = [](const std::string& path) {
    return pod_of({path, path, path, path}, "a-1").value_or(Location{}).memory;
  };
  EXPECT_EQ(pod("/kubepods/burstable/poda-1/c0ffee"), "/kubepods/burstable/poda-1");
  EXPECT_EQ(pod("/kubepods.slice/kubepods-poda_1.slice/crun-c0ffee.scope/container"),
            "/kubepods.slice/kubepods-poda_1.slice");
  EXPECT_EQ(pod("/kubepods/poda-12/c0ffee"), "/");
}

class FakeV2 : public ::testing::Test {
 protected:
  std::unique_ptr<Cgroup> slot(const std::map<std::string, std::string>& files) {
    tree_.write("/slot", files);
    return open({Version::kV2, tree_.path()}, {.memory = "/slot", .cpu = "/slot"});
  }
  Scratch tree_;
};

TEST_F(FakeV2, UseLeavesOutPageCache) {
  EXPECT_EQ(slot({{"memory.stat", "anon 100\nfile 9000\nshmem 20\n"}})->memory_use()->total(), Bytes{120});
}

TEST_F(FakeV2, EachReadingIsCurrentAndAFileMayComeLate) {
  const auto cgroup = slot({});
  EXPECT_FALSE(cgroup->memory_charge());
  for (const int64_t charge : {123456, 7}) {
    tree_.write("/slot", {{"memory.current", std::to_string(charge)}});
    EXPECT_EQ(cgroup->memory_charge(), Bytes{charge});
  }
}

TEST_F(FakeV2, AFileLongerThanOneReadIsReadWhole) {
  const std::string statistics = "anon 100\n" + std::string(9000, '\n') + "shmem 20\n";
  EXPECT_EQ(slot({{"memory.stat", statistics}})->memory_use(), (MemoryUse{Bytes{100}, Bytes{20}}));
}

TEST_F(FakeV2, DriftIsNamedAndWrittenBack) {
  const Limits limits{.memory = kMiB, .cpu_share = kCore};
  const auto cgroup = slot({{"memory.max", "max\n"}, {"memory.oom.group", "0\n"}, {"cpu.weight", "100\n"}});
  EXPECT_THAT(cgroup->repair(limits), ElementsAre(Drift{"memory.max", "1048576", "max", true}));
  EXPECT_THAT(cgroup->compare(limits), IsEmpty());
}

TEST_F(FakeV2, AControllerThatIsNotEnabledIsNamed) {
  const auto cgroup = slot({{"memory.oom.group", "0\n"}});
  EXPECT_THAT([&] { cgroup->apply({.processes = 5}); },
              fails_with("pids.max: its controller is not enabled"));
  tree_.write("", {{"cgroup.controllers", "cpuset cpu io pids\n"}});
  EXPECT_THAT(missing_controllers({Version::kV2, tree_.path()}), ElementsAre("memory"));
}

TEST_F(FakeV2, AProcessOutsideThePidNamespaceIsNeverTakenForPidZero) {
  tree_.write("/slot/beneath", {{"cgroup.procs", "9\n"}});
  EXPECT_THAT(slot({{"cgroup.procs", "7\n0\n"}})->processes(), UnorderedElementsAre(7, 9));
}

TEST_F(FakeV2, AVanishedCgroupIsAnOrdinaryResult) {
  const auto cgroup = slot({{"cgroup.procs", ""}, {"memory.events", "oom 1\noom_kill 1\n"}});
  EXPECT_TRUE(cgroup->exists());
  std::filesystem::remove_all(tree_.path("/slot"));
  EXPECT_FALSE(cgroup->exists());
  EXPECT_FALSE(cgroup->oom_kills());
  EXPECT_FALSE(cgroup->oom_notifier());
  EXPECT_THAT(cgroup->repair(kEverything), IsEmpty());
  EXPECT_FALSE(open({Version::kV2, tree_.path()}, {.memory = "/slot", .cpu = "/slot"}));
}

}  // namespace
}  // namespace slotwarden::cgroup
