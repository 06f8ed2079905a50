#include "tests/bench/negotiate/workload.h"

#include <fmt/core.h>

#include <random>

namespace slotwarden::negotiator {
namespace {

constexpr int kShapes = 200;

// 120 sizes of one core, 40 of two, 24 of four and 16 of eight, with 0.5 to 6.5 GiB a core.
Resources shape_number(int shape) {
  const int cores = shape < 120 ? 1 : shape < 160 ? 2 : shape < 184 ? 4 : 8;
  return {kCore * cores, kMiB * (512 + shape * 37 % 120 * 50) * cores};
}

// Tens of groups: a parent and nine children. A third of the children refuse surplus.
std::vector<QuotaGroup> make_groups(int count) {
  std::vector<QuotaGroup> groups;
  for (int each = 0; each < count; ++each) {
    GroupSpec spec{.quota = {{"cpus", {.value = 16'000'000}}}, .accept_surplus = true};
    if (each % 10 != 0) {
      spec = {fmt::format("group-{}", each - each % 10),
              {{"cpus", {true, each % 10 * int64_t{2000}}}},
              each % 3 != 0};
    }
    groups.push_back({.meta = {.name = fmt::format("group-{}", each)}, .spec = spec});
  }
  return groups;
}

}  // namespace

Workload make_workload(int percent) {
  Workload workload{.groups = make_groups(percent)};
  const Resources whole{kCore * 32, kGiB * 128};
  for (int each = 0; each < 50 * percent; ++each) {
    workload.offers.push_back({.name = fmt::format("node-{}", each),
                               .allocatable = whole,
                               .capacity = whole,
                               .unrequested = whole,
                               .headroom = whole.memory,
                               .free_pods = 110});
  }
  std::mt19937 random(1);
  for (int each = 0; each < 1000 * percent; ++each) {
    const int who = each % (10 * percent);
    workload.demands.push_back({.submitter = {fmt::format("group-{}", who / 10),
                                              fmt::format("team-{}", who / 2), fmt::format("user-{}", who)},
                                .name = fmt::format("job-{}", each),
                                .priority = static_cast<int32_t>(random() % 3),
                                .created = kStart - std::chrono::seconds(random() % 86'400),
                                .batches = {{shape_number(static_cast<int>(random() % kShapes)), 10}}});
  }
  return workload;
}

}  // namespace slotwarden::negotiator
