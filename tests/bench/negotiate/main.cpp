// Times are this thread's CPU time, so that other work on the machine counts for little.

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

#include "common/base/error.h"
#include "tests/support/reference/reference.h"

namespace slotwarden::negotiator {
namespace {

constexpr Time kStart{std::chrono::hours(500'000)};
constexpr int kShapes = 200;
constexpr int kRepeats = 9;

template <class Work>
double seconds_for(Work work) {
  const auto read = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double start = read();
  work();
  return read() - start;
}

double quantile(std::vector<double> samples, double part) {
  std::ranges::sort(samples);
  return samples[static_cast<size_t>(part * static_cast<double>(samples.size() - 1))];
}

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

// At 100 percent: 5,000 nodes of 32 cores, and 1,000,000 tasks in 100,000 jobs of 1,000 submitters in 100
// groups.
reference::World make_world(int percent) {
  reference::World world{.groups = make_groups(percent)};
  const Resources whole{kCore * 32, kGiB * 128};
  for (int each = 0; each < 50 * percent; ++each) {
    world.offers.push_back({.name = fmt::format("node-{}", each),
                            .allocatable = whole,
                            .capacity = whole,
                            .unrequested = whole,
                            .headroom = whole.memory,
                            .free_pods = 110});
  }
  std::mt19937 random(1);
  for (int each = 0; each < 1000 * percent; ++each) {
    const int who = each % (10 * percent);
    world.demands.push_back({.submitter = {fmt::format("group-{}", who / 10), fmt::format("team-{}", who / 2),
                                           fmt::format("user-{}", who)},
                             .name = fmt::format("job-{}", each),
                             .priority = static_cast<int32_t>(random() % 3),
                             .created = kStart - std::chrono::seconds(random() % 86'400),
                             .batches = {{shape_number(static_cast<int>(random() % kShapes)), 10}}});
  }
  return world;
}

struct Fill {
  Negotiator negotiator;
  Decisions decisions;
  double load_seconds = 0;
  double cycle_seconds = 0;
};

Fill fill(const reference::World& world) {
  Fill result;
  result.load_seconds = seconds_for([&] {
    result.negotiator.set_groups(world.groups);
    for (const Offer& offer : world.offers) result.negotiator.set_node(offer);
    for (const Demand& demand : world.demands) result.negotiator.set_demand(demand);
  });
  result.cycle_seconds = seconds_for([&] { result.decisions = result.negotiator.cycle(kStart); });
  return result;
}

struct Figures {
  double load_seconds;
  double cycle_seconds;
  size_t placements;
  int64_t rejections;
};

// In a process of its own, so that no run inherits the heap that another has left.
Figures fill_afresh(int percent) {
  void* shared = mmap(nullptr, sizeof(Figures), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw system_error("map", "a page");
  const pid_t child = fork();
  if (child == 0) {
    const reference::World world = make_world(percent);
    const Fill result = fill(world);
    new (shared) Figures{result.load_seconds, result.cycle_seconds, result.decisions.placements.size(),
                         result.decisions.rejections};
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child || status != 0) throw Error("a run did not finish");
  const Figures figures = *static_cast<Figures*>(shared);
  munmap(shared, sizeof(Figures));
  return figures;
}

// The two sizes take turns, so that both meet the same machine.
void report_scaling() {
  std::map<int, std::vector<Figures>> runs;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (const int percent : {10, 100}) runs[percent].push_back(fill_afresh(percent));
  }
  const auto median = [&](int percent, double Figures::* figure) {
    std::vector<double> samples;
    for (const Figures& run : runs[percent]) samples.push_back(run.*figure);
    return quantile(samples, 0.5);
  };
  fmt::print("Filling the empty pool, median of {}:\n", kRepeats);
  for (const auto& [percent, figures] : runs) {
    fmt::print("  {} nodes, {} jobs: {:.1f} ms for {} placements and {} rejections; loading {:.1f} ms\n",
               50 * percent, 1000 * percent, median(percent, &Figures::cycle_seconds) * 1e3,
               figures[0].placements, figures[0].rejections, median(percent, &Figures::load_seconds) * 1e3);
  }
  fmt::print(
      "  ten times the work takes {:.1f} times as long (target: at most 12), and {:.1f} times to load\n",
      median(100, &Figures::cycle_seconds) / median(10, &Figures::cycle_seconds),
      median(100, &Figures::load_seconds) / median(10, &Figures::load_seconds));
}

// A task ends each second, for long enough that reservations and preemption both come into play.
void report_one_slot_freeing() {
  constexpr int kEnds = 2000;
  const reference::World world = make_world(100);
  Fill full = fill(world);
  std::map<std::string, Offer> offers;
  for (const Offer& offer : world.offers) offers[offer.name] = offer;
  std::vector<Placement> running;
  const auto occupy = [&](const Placement& task, int64_t sign) {
    Offer& offer = offers[task.node];
    offer.unrequested.cpus -= task.granted.cpus * sign;
    offer.headroom = offer.unrequested.memory -= task.granted.memory * sign;
    offer.free_pods -= sign;
  };

  std::mt19937 random(2);
  std::vector<double> times;
  std::vector<Preemption> stopping;
  size_t preempted = 0;
  for (int second = 1; second <= kEnds; ++second) {
    for (const Placement& task : full.decisions.placements) occupy(running.emplace_back(task), 1);
    stopping.insert(stopping.end(), full.decisions.preemptions.begin(), full.decisions.preemptions.end());
    auto ending = running.begin() + static_cast<ptrdiff_t>(random() % running.size());
    if (preempted < stopping.size())
      ending = std::ranges::find(running, stopping[preempted++].id, &Placement::id);
    const Placement ended = std::exchange(*ending, running.back());
    running.pop_back();
    occupy(ended, -1);
    times.push_back(seconds_for([&] {
      full.negotiator.remove_running(ended.id);
      full.negotiator.set_node(offers[ended.node]);
      full.decisions = full.negotiator.cycle(kStart + std::chrono::seconds(second));
    }));
  }
  fmt::print(
      "One slot frees in the full pool, {} times, with {} preemptions and {} reservations at the end:\n",
      kEnds, stopping.size(), full.negotiator.reservations().size());
  fmt::print("  median {:.2f} ms, 99th percentile {:.2f} ms, longest {:.2f} ms (aim: under 10)\n",
             quantile(times, 0.5) * 1e3, quantile(times, 0.99) * 1e3, quantile(times, 1) * 1e3);
}

double speed_over_reference(double allowance) {
  fmt::print("Beside the reference, with our loading counted:\n");
  double ratio = 0;
  for (int percent = 1; percent <= 100; percent *= 2) {
    const reference::World world = make_world(percent);
    std::vector<Placement> expected;
    const double theirs = seconds_for([&] { expected = reference::negotiate(world); });
    const Fill ours = fill(world);
    const auto same = [](const Placement& a, const Placement& b) {
      return a.job == b.job && a.node == b.node;
    };
    if (!std::ranges::equal(ours.decisions.placements, expected, same)) {
      throw Error("with {} nodes the placements differ from the reference's", world.offers.size());
    }
    ratio = theirs / (ours.load_seconds + ours.cycle_seconds);
    fmt::print("  {} nodes, {} jobs, the same {} placements: {:.1f} ms against {:.0f} ms\n",
               world.offers.size(), world.demands.size(), expected.size(),
               (ours.load_seconds + ours.cycle_seconds) * 1e3, theirs * 1e3);
    if (theirs * 5 > allowance) break;  // Twice the size takes it about five times as long.
  }
  return ratio;
}

}  // namespace
}  // namespace slotwarden::negotiator

int main(int argc, char** argv) {
  try {
    slotwarden::negotiator::report_scaling();
    slotwarden::negotiator::report_one_slot_freeing();
    fmt::print("ratio {:.0f}\n",
               slotwarden::negotiator::speed_over_reference(argc > 1 ? std::stod(argv[1]) : 30));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "negotiate: {}\n", error.what());
    return 1;
  }
}
