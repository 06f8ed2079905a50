#include <gmock/gmock.h>

#include <cstdlib>
#include <random>
#include <set>
#include <sstream>
#include <utility>

#include "tests/unit/negotiator/site.h"

namespace slotwarden::negotiator {
namespace {

// Changes a site at random, from a seed.
class Churn {
 public:
  Churn(Site& site, unsigned seed) : site_(site), random_(seed) {
    regroup();
    for (int each = below(5); each >= 0; --each) change_node();
    for (int each = below(12); each >= 0; --each) submit();
  }

  // With `steady_pool`, quotas stay as they are, so that what was within them remains so.
  void change(bool steady_pool) {
    site_.pass(pick<Duration>({0s, 1s, 40s, 11min, 3h}));
    for (int each = below(4); each >= 0; --each) {
      const int what = below(steady_pool ? 16 : 20);
      if (what < 11 && !site_.runs().empty()) {
        site_.finish(std::next(site_.runs().begin(), below(site_.runs().size()))->first);
      }
      if (what >= 11 && what < 14) submit();
      if (what == 14) site_.withdraw("j" + std::to_string(below(jobs_)));
      if (what == 15 && one_in(3)) site_.restart();
      if (what == 16 || what == 17) change_node();
      if (what == 18) site_.remove_node("n" + std::to_string(below(6)));
      if (what == 19) regroup();
    }
  }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool one_in(size_t chances) { return below(chances) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  void change_node() {
    NodeSketch node{.name = "n" + std::to_string(below(6)), .cores = pick<double>({2, 4, 7, 8, 16})};
    node.memory = kGiB * pick<int>({8, 16, 64});
    node.gpus = pick<int>({0, 0, 0, 1, 4});
    node.labels["zone"] = pick<std::string>({"east", "west"});
    if (one_in(5)) node.taints = {{"team", "ml", pick<std::string>({"NoSchedule", "PreferNoSchedule"})}};
    node.cordoned = one_in(10);
    if (one_in(6)) node.most_pods = 3;
    if (one_in(4)) node.owner = kGiB * 5;
    if (one_in(3)) node.daemons = {MilliCpu{300}, kMiB * 100};
    if (one_in(5)) {
      node.policy.slots = {{"large", parse_cpu_portion("50%"), parse_portion("40%")},
                           {"small", parse_cpu_portion("25%"), parse_portion("2Gi"), 2}};
    }
    if (one_in(5)) node.policy.max_runtime = 2h;
    site_.node(node);
  }

  void regroup() {
    std::vector<GroupSketch> groups;
    for (const char* name : {"g0", "g1", "g2", "g3", "default"}) {
      if (one_in(8)) continue;
      GroupSketch group{.name = name, .surplus = !one_in(3)};
      if (!one_in(6)) group.quota["cpus"] = pick<std::string>({"2", "5", "2500m", "12", "25%", "50%", "33%"});
      if (one_in(4)) group.quota["memory"] = pick<std::string>({"6Gi", "20Gi", "50%"});
      if (one_in(5)) group.quota[kGpu] = pick<std::string>({"0", "1", "50%"});
      if (one_in(3)) group.parent = pick<std::string>({"g0", "g0", "g1"});
      if (one_in(8)) group.namespaces = {{"cms"}};
      if (one_in(2)) group.weights = {{"cms", 3}, {"atlas/alice", 2}};
      if (group.name == "default" && !one_in(4)) group = {.name = name, .surplus = true};
      groups.push_back(group);
    }
    site_.groups(groups);
  }

  void submit() {
    JobSketch job{.name = "j" + std::to_string(jobs_++), .count = pick<int>({1, 1, 3, 30})};
    job.cores = pick<double>({0.5, 1, 1, 1, 2, 4, 8});
    job.memory = kMiB * pick<int>({256, 1024, 1024, 3072, 10240});
    job.gpus = pick<int>({0, 0, 0, 0, 0, 1, 2});
    job.group = pick<std::string>({"g0", "g1", "g2", "g3", "default", "default"});
    job.ns = pick<std::string>({"cms", "atlas"});
    job.user = pick<std::string>({"", "alice", "bob"});
    job.priority = pick<int>({0, 0, 0, 5, -1});
    if (one_in(5)) job.max_running = 2;
    if (one_in(2)) job.max_runtime = pick<Duration>({5min, 1h, 9h});
    if (one_in(5)) job.constraints.node_selector = {{{.key = "zone", .values = {"east"}}}};
    if (one_in(4)) job.constraints.tolerations = {{.key = "team", .any_value = true}};
    if (one_in(8)) job.avoid = {"n1"};
    if (one_in(6)) job.retried = {{{kCore, kGiB * 4}, 2}};
    site_.submit(job);
  }

  Site& site_;
  std::mt19937 random_;
  int jobs_ = 0;
};

std::vector<std::string> in_words(const std::vector<Placement>& placements) {
  std::vector<std::string> lines;
  lines.reserve(placements.size());
  for (const Placement& each : placements) {
    lines.push_back(each.job + "#" + std::to_string(each.batch) + " on " + each.node + ":" + each.fixed_slot +
                    " with " + describe(each.granted));
  }
  return lines;
}

std::string in_words(const reference::World& world) {
  std::ostringstream text;
  for (const Offer& node : world.offers) {
    text << "\n" << node.name << " (" << to_string(node.closure) << "): " << describe(node.unrequested);
  }
  for (const QuotaGroup& group : world.groups) {
    text << "\n"
         << group.meta.name << " under '" << group.spec.parent << (group.spec.accept_surplus ? "'+" : "'");
    for (const auto& [name, part] : group.spec.quota)
      text << " " << name << "=" << part.value << (part.is_percent ? "m%" : "");
  }
  for (const Demand& job : world.demands) {
    text << "\n" << job.key() << " of " << job.submitter.user << " in " << job.submitter.group << ":";
    for (const Batch& batch : job.batches) text << " " << batch.count << " x " << describe(batch.request);
  }
  return text.str();
}

void expect_no_node_is_exceeded(Site& site, const reference::World& world) {
  for (const Offer& offer : world.offers) {
    EXPECT_GE(std::min({offer.unrequested.cpus.value, offer.unrequested.memory.value, offer.headroom.value,
                        offer.free_pods}),
              0)
        << offer.name;
    for (const auto& [name, left] : offer.unrequested.extended) EXPECT_GE(left, 0) << offer.name;
  }
  std::set<std::string> slots;
  for (const auto& [id, run] : site.runs()) {
    const Placement& placed = run.placement;
    EXPECT_TRUE(placed.fixed_slot.empty() || slots.insert(placed.node + "/" + placed.fixed_slot).second);
  }
}

// SLOTWARDEN_SEEDS=100000 searches further.
unsigned seeds() {
  const char* more = std::getenv("SLOTWARDEN_SEEDS");
  return more != nullptr ? static_cast<unsigned>(std::stoul(more)) : 100;
}

constexpr int kChanges = 25;

TEST(RandomPools, EveryCycleEqualsThatOfThePlainReference) {
  size_t placements = 0;
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site({.min_run_time = 1000h, .reserve_after = 1000h});
    Churn churn(site, seed);
    for (int change = 0; change < kChanges; ++change, churn.change(false)) {
      const reference::World world = site.world();
      const auto expected = in_words(reference::negotiate(world));
      ASSERT_EQ(in_words(site.cycle().placements), expected)
          << "seed " << seed << ", change " << change << in_words(world);
      placements += expected.size();
    }
  }
  EXPECT_GT(placements, seeds() * 10);
}

TEST(RandomPools, NoNodeOrQuotaIsExceededAndNothingThatFitsIsLeftWaiting) {
  size_t preemptions = 0;
  size_t reservations = 0;
  for (unsigned seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Site site;
    Churn churn(site, seed);
    for (int change = 0; change < kChanges; ++change, churn.change(true)) {
      preemptions += site.cycle().preemptions.size();
      reference::World world = site.world();
      expect_no_node_is_exceeded(site, world);
      EXPECT_THAT(reference::exceeded_quotas(world), testing::IsEmpty());

      // With what is reserved taken as used, the reference finds nothing more to start.
      for (const Reservation& kept : site.negotiator().reservations()) {
        ++reservations;
        world.running.push_back(
            {.submitter = std::ranges::find(world.demands, kept.job, &Demand::key)->submitter,
             .granted = kept.size});
        for (Offer& offer : world.offers) offer.free_pods = offer.name == kept.node ? 0 : offer.free_pods;
      }
      EXPECT_THAT(in_words(reference::negotiate(world)), testing::IsEmpty()) << "change " << change;
    }
  }
  EXPECT_GT(preemptions, 0);
  EXPECT_GT(reservations, 0);
}

TEST(RandomPools, PreemptionDiesDownOnceNothingElseChanges) {
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site;
    Churn churn(site, seed);
    for (int change = 0; change < kChanges; ++change, churn.change(false)) site.cycle();
    site.run_for(12h);
    const auto last_id = [&] { return site.runs().empty() ? 0 : site.runs().rbegin()->first; };
    site.run_for(24h * 3);
    const TaskId settled = last_id();
    site.run_for(12h);
    ASSERT_EQ(last_id(), settled) << "seed " << seed;
  }
}

TEST(RandomPools, EveryWaitingJobHasAReasonAndIsNamedWhenItChanges) {
  for (unsigned seed = 0; seed < seeds(); ++seed) {
    Site site;
    Churn churn(site, seed);
    std::map<std::string, std::string> told;
    for (int change = 0; change < kChanges; ++change, churn.change(false)) {
      site.cycle();
      const std::vector<std::string> named = site.negotiator().jobs_to_explain(SIZE_MAX);
      for (const Demand& job : site.world().demands) {
        const auto waiting = site.negotiator().explain(job.key());
        ASSERT_EQ(waiting.has_value(), std::ranges::any_of(job.batches, &Batch::count)) << "seed " << seed;
        if (!waiting) continue;
        ASSERT_NE(waiting->reason, "Queued") << "seed " << seed << ", change " << change << ", " << job.name;
        ASSERT_NE(waiting->message, "") << "seed " << seed;
        if (std::exchange(told[job.key()], waiting->reason) == waiting->reason) continue;
        ASSERT_THAT(named, testing::Contains(job.key())) << "seed " << seed << ", change " << change;
      }
    }
  }
}

}  // namespace
}  // namespace slotwarden::negotiator
