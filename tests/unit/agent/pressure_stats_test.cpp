#include "shim/agent/pressure_stats.h"

#include "tests/unit/agent/fake_node.h"

namespace slotwarden::agent {
namespace {

std::string pressure_file(const std::string& some) {
  return "some avg10=" + some +
         " avg60=1.00 avg300=2.00 total=3\nfull avg10=4.00 avg60=5.00 avg300=6.00 total=7\n";
}

TEST(PressureStats, AStallThatCannotBeReadIsAbsentAndNotZero) {
  EXPECT_EQ(parse_stall(pressure_file("12.50")), 12.5);
  for (const char* text : {"", "some avg10=", "some avg10=x", "full avg10=1.00"}) {
    EXPECT_EQ(parse_stall(text), std::nullopt) << text;
  }
  const FakeNode node;
  EXPECT_EQ(read_pressure_stats(node.sources(), node.path("/proc")).memory_stall, std::nullopt);
}

TEST(PressureStats, TheEnclosingCgroupsStallIsPreferredToTheMachines) {
  const FakeNode node;
  node.put("/proc/pressure/memory", pressure_file("90.00"));
  node.put("/proc/pressure/cpu", pressure_file("80.00"));
  node.put("/cgroup/memory.pressure", pressure_file("2.00"));
  node.put("/cgroup/unified/memory.pressure", pressure_file("1.00"));

  const PressureStats v2 = read_pressure_stats(node.sources(), node.path("/proc"));
  EXPECT_EQ(v2.memory_stall, 2);
  EXPECT_EQ(v2.cpu_stall, 80);
  EXPECT_EQ(read_pressure_stats(node.sources(cgroup::Version::kV1), node.path("/proc")).memory_stall, 1);
}

TEST(PressureStats, ReclaimForTheNodeIsTheMachinesAndThatOfItsEnclosingLimits) {
  const FakeNode node;
  node.put("/proc/vmstat",
           "pgsteal_kswapd 100\npgsteal_direct_throttle 7\npgsteal_direct 20\npgsteal_anon "
           "1000\npgsteal_file 4000\n");
  node.put("/cgroup/memory.events.local", "low 0\nhigh 0\nmax 2\noom 0\n");
  node.put("/cgroup/kubepods/memory.events.local", "low 0\nhigh 0\nmax 1\noom 0\n");
  node.put("/cgroup/memory/memory.failcnt", "10\n");
  node.set_available(kGiB, kMiB * 5);
  slot::MemorySources sources = node.sources();
  sources.enclosing = "/kubepods";

  const PressureStats stats = read_pressure_stats(sources, node.path("/proc"));
  EXPECT_EQ(stats.reclaimed, 5000);
  EXPECT_EQ(stats.reclaimed_for_node, 120 + 3 * 32);
  EXPECT_EQ(stats.swapped, kMiB * 5);
  EXPECT_EQ(read_pressure_stats(node.sources(cgroup::Version::kV1), node.path("/proc")).reclaimed_for_node,
            120 + 320);
}

TEST(PressureStats, BusyThreadsAreCountedWhateverTheyAreCalled) {
  const FakeNode node;
  node.put("/proc/10/task/10/stat", "10 (solver) R 1 10");
  node.put("/proc/10/task/11/stat", "11 (a) S (b) R 1 10");
  node.put("/proc/10/task/12/stat", "12 (x) R (y) S 1 10");
  EXPECT_EQ(count_busy_threads({10, 99}, node.path("/proc")), 2);
}

}  // namespace
}  // namespace slotwarden::agent
