#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "cli/commands/commands.h"
#include "cli/objects/scenario.h"
#include "cli/session/flags.h"
#include "cli/session/session.h"
#include "cli/terminal/output.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

// Several times the pods that a Kubernetes cluster can hold. Each takes over a kilobyte here.
constexpr size_t kMostPlacements = 500'000;

struct SimulateFlags {
  std::vector<std::string> files;
  std::string now;
  std::string min_run_time;
};

struct Simulation {
  struct Placed {
    const SlotJob* job;
    TaskIndex task;
    negotiator::Placement placement;
  };
  struct Stopped {
    const Pod* pod;
    std::string message;
  };
  struct Left {
    const SlotJob* job;
    int32_t tasks;
    Waiting why;
  };

  std::vector<Placed> placed;
  std::vector<Stopped> stopped;
  std::vector<Left> waiting;
  int64_t rejections = 0;
};

Simulation simulate_cycle(const Snapshot& snapshot, const negotiator::Options& options) {
  std::map<std::string, const SlotJob*> jobs;
  for (const SlotJob& job : snapshot.jobs) jobs[job.meta.key()] = &job;
  Rehearsal rehearsal = rehearse(snapshot, options);
  negotiator::Decisions decisions = rehearsal.negotiator.cycle(snapshot.now, kMostPlacements + 1);
  if (decisions.placements.size() > kMostPlacements) {
    throw Error("more than {} tasks would start, which is too many to simulate; give the nodes fewer pods",
                kMostPlacements);
  }

  Simulation result{.rejections = decisions.rejections};
  for (negotiator::Placement& placement : decisions.placements) {
    const TaskIndex task = rehearsal.queue.edit(placement.job).start(placement.batch).task;
    const SlotJob* job = jobs.at(placement.job);
    result.placed.push_back({job, task, std::move(placement)});
  }
  for (const negotiator::Preemption& preemption : decisions.preemptions) {
    result.stopped.push_back({rehearsal.running.at(preemption.id), preemption.message});
  }
  for (const auto& [key, job] : rehearsal.queue.jobs()) {
    const auto aside = rehearsal.set_aside.find(key);
    const auto why = aside != rehearsal.set_aside.end() ? aside->second : rehearsal.negotiator.explain(key);
    if (why) result.waiting.push_back({jobs.at(key), job.tasks().idle(), *why});
  }
  return result;
}

nlohmann::json simulation_as_data(const Simulation& simulation) {
  const auto about = [](const std::string& ns, const std::string& job) {
    nlohmann::json item;
    item["namespace"] = ns;
    item["job"] = job;
    return item;
  };
  nlohmann::json data;
  data["placements"] = data["preemptions"] = data["waiting"] = nlohmann::json::array();
  data["rejections"] = simulation.rejections;
  for (const auto& [job, task, placement] : simulation.placed) {
    nlohmann::json& item = data["placements"].emplace_back(about(job->meta.ns, job->meta.name));
    item["task"] = task;
    item["node"] = placement.node;
    item["cpus"] = to_string(placement.granted.cpus);
    item["memory"] = to_string(placement.granted.memory);
    if (!placement.fixed_slot.empty()) item["slot"] = placement.fixed_slot;
  }
  for (const auto& [pod, message] : simulation.stopped) {
    nlohmann::json& item = data["preemptions"].emplace_back(about(pod->meta.ns, pod->task->job));
    item["task"] = pod->task->index;
    item["node"] = pod->place();
    item["message"] = message;
  }
  for (const auto& [job, tasks, why] : simulation.waiting) {
    nlohmann::json& item = data["waiting"].emplace_back(about(job->meta.ns, job->meta.name));
    item["tasks"] = tasks;
    item["reason"] = why.reason;
    item["message"] = why.message;
  }
  return data;
}

void print_simulation(const Simulation& simulation) {
  std::map<std::tuple<std::string, std::string, std::string, MilliCpu, Bytes>, IndexSet> rows;
  for (const auto& [job, task, placement] : simulation.placed) {
    rows[{job->meta.ns, job->meta.name, placement.node, placement.granted.cpus, placement.granted.memory}]
        .insert(task);
  }
  Table table({"NAMESPACE", "JOB", "NODE", ">CPUS", ">MEMORY", "TASKS"}, 2);
  for (const auto& [row, tasks] : rows) {
    const auto& [ns, job, node, cpus, memory] = row;
    table.add({ns, job, node, to_string(cpus), to_string(memory), to_string(tasks)});
  }
  if (!rows.empty()) {
    table.print();
    say("");
  }

  for (const auto& [pod, message] : simulation.stopped) {
    say(fmt::format("task {} of {}/{} on {}", pod->task->index, pod->meta.ns, pod->task->job, pod->place()),
        "Preempted: ", Tone::kWarning);
    say(message, "  ");
  }
  int64_t waiting = 0;
  for (const auto& [job, tasks, why] : simulation.waiting) {
    waiting += tasks;
    say(fmt::format("{} of {}, {}", counted(tasks, "task"), job->meta.key(), why.reason),
        "Waiting: ", Tone::kWarning);
    say(why.message, "  ");
  }
  if (!simulation.waiting.empty() || !simulation.stopped.empty()) say("");
  say(fmt::format("{} would start and {} would wait, after {}.",
                  counted(std::ssize(simulation.placed), "task"), waiting,
                  counted(simulation.rejections, "rejection")));
}

std::optional<Time> time_flag(const std::string& text) {
  try {
    return text.empty() ? std::nullopt : std::optional(parse_time(text));
  } catch (const Error& error) {
    throw UsageError("--now: {}", error.what());
  }
}

}  // namespace

Command simulate_command() {
  auto flags = std::make_shared<SimulateFlags>();
  auto run = [flags](Session& session) {
    negotiator::Options options;
    if (!flags->min_run_time.empty())
      options.min_run_time = duration_flag("--min-run-time", flags->min_run_time);
    // No kubeconfig is read, not even for its namespace.
    const std::string& ns = session.options().ns;
    const auto snapshot = read_scenario(flags->files, ns.empty() ? "default" : ns, time_flag(flags->now));
    const bool lacks_pods =
        snapshot.pods.empty() &&
        std::ranges::any_of(snapshot.jobs, [](const SlotJob& job) { return job.status.running > 0; });
    if (lacks_pods) note("the files hold no pods, so tasks that are running count as waiting");

    const Simulation simulation = simulate_cycle(snapshot, options);
    if (session.wants_data()) {
      session.print_data(simulation_as_data(simulation));
    } else {
      print_simulation(simulation);
    }
    return kSuccess;
  };
  return {.name = "simulate",
          .summary = "Show what would run where, from files alone",
          .examples =
              "  kubectl slot simulate -f nodes.yaml -f quotas.yaml -f jobs.yaml\n"
              "  kubectl get nodes,namespaces,pods,slotwarden -A -o yaml > now.yaml\n"
              "  kubectl slot simulate -f now.yaml -f new-quotas.yaml",
          .arguments = {{"-f,--filename",
                         "Read Nodes, Pods and Slotwarden's objects from this file; - is standard input",
                         &flags->files, "FILE", true, Completion::kFiles},
                        {"--now", "Simulate at this time (default: that of the newest NodeReport)",
                         &flags->now, "TIME"},
                        {"--min-run-time", "Preempt only tasks that have run for this long (default 10m)",
                         &flags->min_run_time, "TIME"}},
          .formats = {"json", "yaml"},
          .run = run};
}

}  // namespace slotwarden::cli
