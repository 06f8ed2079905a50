#include "tests/unit/negotiator/churn.h"

#include <cstdlib>
#include <sstream>

namespace slotwarden::negotiator {

Churn::Churn(Site& site, unsigned seed, Mix mix) : site_(site), random_(seed), mix_(mix) {
  regroup();
  for (int each = below(5); each >= 0; --each) change_node();
  for (int each = below(mix_.contended ? 2 : 12); each >= 0; --each) submit();
}

void Churn::change(bool steady_pool) {
  site_.pass(pause());
  stir(steady_pool);
}

void Churn::stir(bool steady_pool) {
  for (int each = below(4); each >= 0; --each) {
    const int what = below(steady_pool ? 16 : 20);
    if (what < 11 && !site_.tasks().empty()) {
      site_.finish(std::next(site_.tasks().begin(), below(site_.tasks().size()))->first);
    }
    if (what >= 11 && what < 14) submit();
    if (what == 14) site_.withdraw("j" + std::to_string(below(jobs_)));
    if (what == 15 && one_in(3)) site_.restart();
    if (what == 16 || what == 17) change_node();
    if (what == 18) site_.remove_node("n" + std::to_string(below(6)));
    if (what == 19) regroup();
  }
}

void Churn::change_node() {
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

void Churn::regroup() {
  std::vector<GroupSketch> groups;
  for (const char* name : {"g0", "g1", "g2", "g3", "default"}) {
    if (!mix_.contended && one_in(8)) continue;
    GroupSketch group{.name = name, .surplus = !one_in(3)};
    if (!one_in(6)) group.quota["cpus"] = pick<std::string>({"2", "5", "2500m", "12", "25%", "50%", "33%"});
    if (one_in(4)) group.quota["memory"] = pick<std::string>({"6Gi", "20Gi", "50%"});
    if (one_in(5)) group.quota[kGpu] = pick<std::string>({"0", "1", "50%"});
    if (one_in(3)) group.parent = pick<std::string>({"g0", "g0", "g1"});
    if (one_in(8)) group.namespaces = {{"cms"}};
    if (one_in(2)) group.weights = {{"cms", 3}, {"atlas/alice", 2}};
    if (mix_.contended) {
      group.quota["cpus"] = pick<std::string>({"3", "6", "25%", "33%", "50%"});
      group.surplus = group.surplus || one_in(2);
      if (group.parent >= group.name) group.parent = "";
    }
    if (group.name == "default" && !one_in(4)) group = {.name = name, .surplus = true};
    groups.push_back(group);
  }
  site_.groups(groups);
}

void Churn::submit() {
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
  if (mix_.contended && one_in(2)) job.count = 30;
  if (mix_.tasks_end && one_in(2))
    job.takes = std::min(pick<Duration>({4min, 50min, 2h}), job.max_runtime.value_or(2h));
  site_.submit(job);
}

unsigned seeds() {
  const char* more = std::getenv("SLOTWARDEN_SEEDS");
  return more != nullptr ? static_cast<unsigned>(std::stoul(more)) : 100;
}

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
    text << "\n" << node.name << " (" << to_string(node.state) << "): " << describe(node.unrequested);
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
  for (const RunningTask& task : world.running) {
    text << "\n"
         << task.submitter.group << (task.stopping ? " stops " : " runs ") << describe(task.granted) << " on "
         << task.node << ":" << task.fixed_slot;
  }
  return text.str();
}

}  // namespace slotwarden::negotiator
