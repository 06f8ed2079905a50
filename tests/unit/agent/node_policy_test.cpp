#include "shim/agent/node_policy.h"

#include <gtest/gtest.h>

namespace slotwarden::agent {
namespace {

Node dual_node() {
  return {.labels = {{"pool", "dual"}}, .allocatable = {.cpus = kCore * 8, .memory = kMiB * 2000}};
}

SlotPolicy policy_named(const std::string& name, PolicySpec spec) {
  return {.meta = {.name = name}, .spec = std::move(spec)};
}

TEST(NodePolicy, ANodeThatNoPolicySelectsGetsTheDefaults) {
  const PolicySpec elsewhere{.node_selector = {{{.key = "pool", .values = {"gpu"}}}}, .swap = true};
  EXPECT_EQ(resolve_policy(dual_node(), {policy_named("gpu", elsewhere)}, kGiB * 4),
            (slot::Policy{.memory_reserve = kMiB * 256, .rlimits = {{"core", 0}}}));
}

TEST(NodePolicy, SlotsAreSharesOfAllocatableAndTheReserveOfTheTotal) {
  const PolicySpec spec{.slots = {{"small", parse_cpu_portion("75%"), parse_portion("700Mi")},
                                  {"large", parse_cpu_portion("2"), parse_portion("60%")}},
                        .memory_reserve = parse_portion("25%")};
  const slot::Policy policy = resolve_policy(dual_node(), {policy_named("dual", spec)}, kGiB * 4);
  EXPECT_EQ(policy.max_memory, kMiB * 1200);
  EXPECT_EQ(policy.max_cpus, kCore * 6);
  EXPECT_EQ(policy.memory_reserve, kGiB);
}

TEST(NodePolicy, EverySettingOfTheHighestPriorityReachesTheHook) {
  const PolicySpec strict{.priority = 1,
                          .memory_reserve = {},
                          .cpu = CpuMode::kCap,
                          .swap = true,
                          .max_processes = 64,
                          .rlimits = {{"nofile", 512}, {"stack", std::nullopt}},
                          .max_runtime = Duration(1500)};
  EXPECT_EQ(resolve_policy(dual_node(), {policy_named("a", {}), policy_named("strict", strict)}, kGiB),
            (slot::Policy{.name = "strict",
                          .cap_cpu = true,
                          .swap = true,
                          .max_processes = 64,
                          .rlimits = {{"nofile", 512}, {"stack", slot::kUnlimited}},
                          .max_runtime = std::chrono::seconds(2)}));
}

}  // namespace
}  // namespace slotwarden::agent
