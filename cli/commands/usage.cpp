#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/objects/advice.h"
#include "cli/objects/jobs.h"
#include "common/api/fields.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

std::string size_or_dash(std::optional<Bytes> size) {
  return size ? approximate(*size) : "-";
}

template <class Unit>
std::string exact_or_dash(std::optional<Amount<Unit>> amount) {
  return amount ? to_string(*amount) : "-";
}

std::string unused_part(std::optional<int64_t> used, int64_t asked) {
  if (!used || asked <= 0) return "-";
  return fmt::format("{}%", std::max<int64_t>(0, asked - *used) * 100 / asked);
}

std::string unused_memory_part(const SlotJob& job, const Advice& advice) {
  if (!advice.unused_memory) return "-";
  return unused_part((job.spec.memory - *advice.unused_memory).value, job.spec.memory.value);
}

std::string unused_cpu_part(const SlotJob& job, const Advice& advice) {
  return advice.used_cpus ? unused_part(advice.used_cpus->value, job.spec.cpus.value) : "-";
}

nlohmann::json usage_data(const SlotJob& job) {
  Advice advice = advise(job);
  nlohmann::json data = {
      {"namespace", job.meta.ns}, {"job", job.meta.name}, {"tasks", job.status.usage.tasks}};
  put(data["memory"], "requested", job.spec.memory);
  put_if_any(data["memory"], "peak", job.status.usage.peak_memory);
  put_if_any(data["memory"], "unused", advice.unused_memory);
  put_if_any(data["memory"], "next", advice.next_memory);
  put(data["cpus"], "requested", job.spec.cpus);
  put_if_any(data["cpus"], "used", advice.used_cpus);
  put_if_any(data["cpus"], "unusedTime", advice.idle_cpu_time);
  put_if_any(data["cpus"], "next", advice.next_cpus);
  return data;
}

void show_usage_table(Session& session, const std::vector<SlotJob>& jobs) {
  if (jobs.empty()) {
    return note(fmt::format("No job{} has a finished task yet.",
                            session.scope().empty() ? "" : " in the namespace " + session.ns()));
  }
  Table table({"JOB", ">TASKS", ">MEMORY", ">PEAK", ">WASTE", ">NEXT", ">CPUS", ">USED", ">WASTE", ">NEXT"},
              1);
  for (const SlotJob& job : jobs) {
    Advice advice = advise(job);
    table.add({session.options().all_namespaces ? job.meta.key() : job.meta.name,
               std::to_string(job.status.usage.tasks),
               to_string(job.spec.memory),
               size_or_dash(job.status.usage.peak_memory),
               unused_memory_part(job, advice),
               {exact_or_dash(advice.next_memory), Tone::kStrong},
               to_string(job.spec.cpus),
               exact_or_dash(advice.used_cpus),
               unused_cpu_part(job, advice),
               {exact_or_dash(advice.next_cpus), Tone::kStrong}});
  }
  table.print();
}

void show_job_usage(const SlotJob& job) {
  const JobUsage& usage = job.status.usage;
  Advice advice = advise(job);
  say(usage.tasks == 0 ? "no task has finished"
                       : fmt::format("{} ran for {} in all", counted(usage.tasks, "finished task"),
                                     approximate(usage.run_time)),
      job.meta.name + ": ", Tone::kStrong);
  say("");
  Table table({"", ">REQUESTED", ">USED", ">WASTE", ""});
  table.add({"memory", to_string(job.spec.memory), size_or_dash(usage.peak_memory),
             unused_memory_part(job, advice),
             usage.peak_memory ? "at the largest task's peak, without page cache" : "not measured"});
  table.add({"cpus", to_string(job.spec.cpus), exact_or_dash(advice.used_cpus), unused_cpu_part(job, advice),
             advice.idle_cpu_time
                 ? fmt::format("on average; {} of core time unused", approximate(*advice.idle_cpu_time))
                 : "not measured"});
  table.print();
  if (!advice.next_memory && !advice.next_cpus) return;
  say("");
  if (std::ranges::count(job.status.holds, Reason::kMemoryLimitExceeded, &Hold::reason) > 0) {
    say("Some tasks are held for exceeding their memory. How much they need is not known, so try twice as "
        "much.");
  }
  for (const GrownSize& grown : job.status.grown) {
    say(fmt::format("{} succeeded after retry.memory gave {}.", counted(grown.tasks, "task"),
                    to_string(grown.memory)));
  }
  std::vector<std::string> flags;
  if (advice.next_memory) flags.push_back("--memory " + to_string(*advice.next_memory));
  if (advice.next_cpus) flags.push_back("--cpus " + to_string(*advice.next_cpus));
  say(joined(flags, " "), "Next time: ", Tone::kStrong);
}

void show_usage(Session& session, const std::string& name) {
  if (!name.empty()) {
    SlotJob job = session.job(name);
    return session.wants_data() ? session.print_data(usage_data(job)) : show_job_usage(job);
  }
  std::vector<SlotJob> jobs = session.list<SlotJob>(job_selection(session, ""));
  std::erase_if(jobs, [](const SlotJob& job) { return job.status.usage.tasks == 0; });
  if (!session.wants_data()) return show_usage_table(session, jobs);
  nlohmann::json items = nlohmann::json::array();
  for (const SlotJob& job : jobs) items.push_back(usage_data(job));
  session.print_data({{"items", std::move(items)}});
}

}  // namespace

Command usage_command() {
  auto name = std::make_shared<std::string>();
  return {.name = "usage",
          .summary = "Compare what jobs asked for with what they used",
          .examples = "  kubectl slot usage\n  kubectl slot usage sweep",
          .arguments = {{"JOB", "Only this job, in more detail", name.get(), "", false, Completion::kJobs}},
          .formats = {"json", "yaml"},
          .all_namespaces = true,
          .run = [name](Session& session) {
            show_usage(session, *name);
            return kSuccess;
          }};
}

}  // namespace slotwarden::cli
