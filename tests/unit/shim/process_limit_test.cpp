#include <gtest/gtest.h>

#include "shim/slot/settings.h"
#include "tests/unit/shim/scratch.h"

namespace slotwarden::slot {
namespace {

TEST(ProcessLimit, IsAQuarterOfTheNodesUnlessThePolicyOrTheRuntimeGivesOne) {
  EXPECT_EQ(settings_for({}, {.node_processes = 32'768}, {}).limits.processes, 8192);
  EXPECT_EQ(settings_for({}, {.node_processes = 32'768}, {.max_processes = 20'000}).limits.processes, 20'000);
  EXPECT_EQ(settings_for({}, {.processes = 9000, .node_processes = 32'768}, {}).limits.processes, 9000);
}

TEST(ProcessLimit, TheNodesIsTheLowerOfItsIdsAndItsThreads) {
  const Scratch kernel;
  EXPECT_EQ(read_node_processes(kernel.path()), std::nullopt);
  kernel.write("", {{"pid_max", "32768\n"}, {"threads-max", "192690\n"}});
  EXPECT_EQ(read_node_processes(kernel.path()), 32'768);
  kernel.write("", {{"pid_max", "4194304\n"}});
  EXPECT_EQ(read_node_processes(kernel.path()), 192'690);
}

}  // namespace
}  // namespace slotwarden::slot
