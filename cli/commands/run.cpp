#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/objects/follow.h"
#include "cli/objects/items.h"
#include "cli/objects/job_bounds.h"
#include "cli/objects/references.h"
#include "cli/session/flags.h"
#include "cli/session/session.h"
#include "cli/terminal/output.h"
#include "common/api/fields.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

struct RunOptions {
  std::string name, image, memory, cpus, items_from, group, user, max_runtime, max_memory, dry_run;
  std::optional<int64_t> count, priority, max_running, retries;
  std::vector<std::string> after, env;
  bool hold = false;
  bool wait = false;
};

std::vector<std::string> listed_items(const std::string& path) {
  std::vector<std::string> items = read_items(path);
  auto is_padded = [](const std::string& item) { return item.ends_with(' ') || item.ends_with('\t'); };
  if (auto first = std::ranges::find_if(items, is_padded); first != items.end()) {
    warn(fmt::format("white space is kept at the end of {}, such as \"{}\"",
                     counted(std::ranges::count_if(items, is_padded), "item"), shortened(*first, 60)));
  }
  return items;
}

std::string task_text(std::string_view what, const std::string& text) {
  if (!is_text(text)) throw UsageError("{} is not UTF-8 text: {}", what, text);
  return protected_from_expansion(text);
}

nlohmann::json task_container(const RunOptions& options, const std::vector<std::string>& words) {
  nlohmann::json container = {{"name", "task"}, {"image", options.image}};
  for (const std::string& word : words) container["command"].push_back(task_text("the command", word));
  for (const std::string& setting : options.env) {
    size_t equals = setting.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError("--env: \"{}\" is not NAME=VALUE", setting);
    container["env"].push_back(
        {{"name", setting.substr(0, equals)}, {"value", task_text("--env", setting.substr(equals + 1))}});
  }
  return container;
}

nlohmann::json job_spec(const RunOptions& options, const std::vector<std::string>& words) {
  if (options.count && !options.items_from.empty())
    throw UsageError("give --count or --items-from, not both");
  if (options.count && (*options.count < 1 || *options.count > kMostTasks)) {
    throw UsageError("--count: it must be from 1 to {}", kMostTasks);
  }
  nlohmann::json spec;
  Bytes memory = memory_flag("--memory", options.memory);
  put(spec, "memory", memory);
  if (!options.cpus.empty()) put(spec, "cpus", cpus_flag("--cpus", options.cpus));
  if (!options.max_runtime.empty())
    put(spec, "maxRuntime", to_string(runtime_flag("--max-runtime", options.max_runtime)));
  if (!options.max_memory.empty()) {
    Bytes most = memory_flag("--max-memory", options.max_memory);
    if (most < memory) throw UsageError("--max-memory: {} is less than --memory", options.max_memory);
    spec["retry"]["memory"]["max"] = most;
  }
  if (options.retries) spec["retry"]["failures"] = *options.retries;
  if (!options.items_from.empty()) put(spec, "items", listed_items(options.items_from));
  if (options.hold) put(spec, "hold", true);
  put_if_any(spec, "count", options.count);
  put_if_any(spec, "group", options.group);
  put_if_any(spec, "user", options.user);
  put_if_any(spec, "priority", options.priority);
  put_if_any(spec, "maxRunning", options.max_running);
  put_if_any(spec, "after", options.after);
  spec["template"]["spec"]["containers"].push_back(task_container(options, words));
  return spec;
}

nlohmann::json submit(Session& session, const nlohmann::json& manifest, bool dry_run) {
  kube::Request request = kube::create({kube::kSlotJobs, session.ns()}, serialize(manifest));
  request.max_attempts = 1;  // a second try could not tell our job from another of its name
  if (dry_run) request.query.emplace_back("dryRun", "All");
  kube::Response response = session.client().send(std::move(request));
  if (response.already_exists()) {
    throw Error("there is already a job \"{0}\"; choose another name, or: kubectl delete slotjob {0}{1}",
                kube::text_member(manifest["metadata"], "name"), session.same_place());
  }
  if (!response.ok()) throw failure_of(response);
  return kube::parse_lean(response.body);
}

Exit run_job(Session& session, const RunOptions& options) {
  bool dry_run = !options.dry_run.empty() && options.dry_run != "none";
  if (options.wait && (dry_run || session.wants_data()))
    throw UsageError("--wait goes with neither --dry-run nor -o");
  nlohmann::json manifest = {{"apiVersion", SlotJob::kApiVersion},
                             {"kind", SlotJob::kKind},
                             {"metadata", {{"name", options.name}}},
                             {"spec", job_spec(options, session.options().trailing_words)}};
  put_if_any(manifest["metadata"], "namespace", session.options().ns);
  check_bounds(manifest);
  if (dry_run && session.wants_data() && is_too_large_to_apply(manifest)) {
    warn("kubectl apply will refuse so large a job; use kubectl create, or kubectl apply --server-side");
  }
  if (options.dry_run != "client") manifest = submit(session, manifest, dry_run);

  if (session.wants_data()) {
    session.print_data(manifest);
  } else {
    say(fmt::format("slotjob/{} created{}", options.name, dry_run ? " (dry run)" : ""));
  }
  if (options.dry_run != "client") {
    warn_of_closed_group(session, options.group);
    warn_of_lost_predecessors(session, options.after);
  }
  return options.wait ? follow_job(session, options.name, std::nullopt) : kSuccess;
}

}  // namespace

Command run_command() {
  auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary = "Submit a job without writing YAML",
      .examples =
          "  kubectl slot run pi --image perl --memory 200Mi --count 100 -- perl pi.pl\n"
          "  kubectl slot run pack --image tools --memory 1Gi --items-from files.txt \\\n"
          "      --wait -- gzip '$(SLOT_TASK_ITEM)'",
      .arguments =
          {
              {"NAME", "The job's name. Its command follows after --", &options->name, "", true},
              {"--image", "The container image", &options->image, "IMAGE", true},
              {"--memory", "For each task, such as 700Mi", &options->memory, "SIZE", true},
              {"--cpus", "For each task, such as 0.5 (default 1)", &options->cpus, "CORES"},
              {"--count", "Run this many tasks (default 1)", &options->count, "N"},
              {"--items-from", "Run a task for each line; - is standard input", &options->items_from, "FILE",
               false, Completion::kFiles},
              {"-e,--env", "Set a variable; may be repeated", &options->env, "NAME=VALUE"},
              {"--group", "The quota group to charge", &options->group, "NAME", false, Completion::kGroups},
              {"--user", "Whose fair share to use", &options->user, "NAME"},
              {"--priority", "Among your own jobs; higher starts first", &options->priority, "N"},
              {"--max-running", "The most tasks that run at once", &options->max_running, "N"},
              {"--max-runtime", "Hold a task that runs longer, such as 2h", &options->max_runtime, "TIME"},
              {"--retries", "Try a task that fails this many more times", &options->retries, "N"},
              {"--max-memory", "Double a task's memory as needed, up to this", &options->max_memory, "SIZE"},
              {"--after", "Wait for this job to complete; may be repeated", &options->after, "JOB", false,
               Completion::kJobs},
              {"--hold", "Submit it held", &options->hold},
              {"--wait", "Follow it as kubectl slot wait does", &options->wait},
              {.names = "--dry-run{client}",
               .help = "Submit nothing; --dry-run=server has the cluster check it",
               .value = &options->dry_run,
               .choices = {"client", "server", "none"}},
          },
      .formats = {"json", "yaml"},
      .takes_trailing_words = true,
      .run = [options](Session& session) { return run_job(session, *options); }};
}

}  // namespace slotwarden::cli
