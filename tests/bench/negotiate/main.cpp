// Our side of `hack/bench negotiate`. PERCENT is the size of the workload.
//
//   negotiate_bench fill PERCENT            prints: PLACEMENTS CORES LOADING_MS CYCLE_MS
//   negotiate_bench free PERCENT            reports what one freed slot costs in the full pool
//   negotiate_bench export PERCENT FOLDER   writes the workload for HTCondor
//
// Times are this thread's CPU time, so that other work on the machine counts for little.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <utility>

#include "common/base/error.h"
#include "tests/bench/negotiate/condor_files.h"
#include "tests/bench/negotiate/workload.h"

namespace slotwarden::negotiator {
namespace {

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

struct Fill {
  Negotiator negotiator;
  Decisions decisions;
  double load_seconds = 0;
  double cycle_seconds = 0;
};

// callgrind finds these two by name.
[[gnu::noinline]] void counted_load(Fill& fill, const Workload& workload) {
  fill.negotiator.set_groups(workload.groups);
  for (const Offer& offer : workload.offers) fill.negotiator.set_node(offer);
  for (const Demand& demand : workload.demands) fill.negotiator.set_demand(demand);
}

[[gnu::noinline]] void counted_cycle(Fill& fill) {
  fill.decisions = fill.negotiator.cycle(kStart);
}

Fill fill(const Workload& workload) {
  Fill result;
  result.load_seconds = seconds_for([&] { counted_load(result, workload); });
  result.cycle_seconds = seconds_for([&] { counted_cycle(result); });
  return result;
}

void report_fill(const Workload& workload) {
  const Fill full = fill(workload);
  int64_t cores = 0;
  for (const Placement& task : full.decisions.placements) cores += task.granted.cpus.value / kCore.value;
  fmt::print("{} {} {:.2f} {:.2f}\n", full.decisions.placements.size(), cores, full.load_seconds * 1e3,
             full.cycle_seconds * 1e3);
}

// A task ends each second, for long enough that reservations and preemption both come into play.
void report_one_slot_freeing(const Workload& workload) {
  constexpr int kEnds = 2000;
  Fill full = fill(workload);
  std::map<std::string, Offer> offers;
  for (const Offer& offer : workload.offers) offers[offer.name] = offer;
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
  fmt::print("  median {:.2f} ms, 99th percentile {:.2f} ms, longest {:.2f} ms (target: at most 10)\n",
             quantile(times, 0.5) * 1e3, quantile(times, 0.99) * 1e3, quantile(times, 1) * 1e3);
}

void run(const std::vector<std::string>& arguments) {
  const auto is = [&](std::string_view command, size_t operands) {
    return arguments.size() == operands + 1 && arguments[0] == command;
  };
  const auto workload = [&] { return make_workload(std::stoi(arguments[1])); };
  if (is("fill", 1)) {
    report_fill(workload());
  } else if (is("free", 1)) {
    report_one_slot_freeing(workload());
  } else if (is("export", 2)) {
    write_condor_files(workload(), arguments[2]);
  } else {
    throw Error("expected fill PERCENT, free PERCENT or export PERCENT FOLDER");
  }
}

}  // namespace
}  // namespace slotwarden::negotiator

int main(int argc, char** argv) {
  try {
    slotwarden::negotiator::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "negotiate_bench: {}\n", error.what());
    return 1;
  }
}
