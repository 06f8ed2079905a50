#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/commands/run_manifest.h"
#include "cli/files/results.h"
#include "cli/files/submission.h"
#include "cli/files/workspaces.h"
#include "cli/objects/follow.h"
#include "cli/objects/job_bounds.h"
#include "cli/objects/job_name.h"
#include "cli/objects/references.h"
#include "cli/objects/submitter.h"
#include "cli/session/session.h"
#include "cli/terminal/output.h"
#include "common/api/fields.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

nlohmann::json submit(Session& session, nlohmann::json& manifest, bool dry_run) {
  const kube::Response response = create_job(session, manifest, dry_run);
  if (response.already_exists()) {
    throw Error("there is already a job \"{0}\"; choose another name, or: kubectl delete slotjob {0}{1}",
                kube::text_member(manifest["metadata"], "name"), session.same_place());
  }
  if (!response.ok()) throw failure_of(response);
  return kube::parse_lean(response.body);
}

// With no cluster to ask, an input is known to be missing only if nothing suggests that it is elsewhere.
void check_inputs_here(const RunOptions& options, const LocalInputs& inputs) {
  if (options.workspace.empty() && options.after.empty() && options.after_any.empty())
    refuse_absent(inputs.absent, "");
  if (inputs.absent.empty()) return;
  warn(fmt::format("{} not found on this machine, such as {}; --dry-run=server also looks in the cluster",
                   counted(std::ssize(inputs.absent), "input"), inputs.absent.front().shown));
}

// Checks all that can be checked, and only then uploads the inputs and pins the job to them.
void prepare_files(Session& session, const RunOptions& options, const InputPlan& plan,
                   nlohmann::json& manifest) {
  const JobSpec spec = manifest.get<SlotJob>().spec;
  const LocalInputs inputs = find_inputs(spec, plan.flags, plan.name_task);
  if (options.dry_run == "client") return check_inputs_here(options, inputs);
  const bool is_shared = !options.workspace.empty();
  if (options.dry_run == "server") {
    PatientSpool spool = PatientSpool::for_reading(session);
    return check_absent_inputs(session, spool, spec, is_shared, inputs);
  }
  submit(session, manifest, /*dry_run=*/true);
  PatientSpool spool = PatientSpool::for_writing(session);
  check_absent_inputs(session, spool, spec, is_shared, inputs);
  const int64_t version = upload_inputs(spool, spec.files->workspace, is_shared, inputs);
  put(manifest["metadata"]["annotations"], names::kFilesVersionAnnotation, std::to_string(version));
}

Exit run_job(Session& session, RunOptions& options) {
  if (options.name.empty()) options.name = make_job_name(options.image, session.options().trailing_words);
  bool dry_run = !options.dry_run.empty() && options.dry_run != "none";
  if (options.wait && (dry_run || session.wants_data()))
    throw UsageError("--wait goes with neither --dry-run nor -o");
  nlohmann::json manifest;
  const InputPlan plan = make_manifest(options, session.options().trailing_words, manifest);
  put_if_any(manifest["metadata"], "namespace", session.options().ns);
  check_bounds(manifest);
  if (dry_run && session.wants_data() && is_too_large_to_apply(manifest)) {
    warn("kubectl apply will refuse so large a job; use kubectl create, or kubectl apply --server-side");
  }
  const bool has_files = manifest["spec"].contains("files");
  if (has_files) prepare_files(session, options, plan, manifest);
  if (options.dry_run != "client") manifest = submit(session, manifest, dry_run);

  if (session.wants_data()) {
    session.print_data(manifest);
  } else {
    say(fmt::format("slotjob/{} created{}", options.name, dry_run ? " (dry run)" : ""));
  }
  if (options.dry_run != "client") {
    warn_of_closed_group(session, options.group);
    warn_of_lost_predecessors(session, options.after, options.after_any);
  }
  if (!options.wait) return kSuccess;
  return has_files ? follow_results(session, options.name, {})
                   : follow_job(session, options.name, std::nullopt);
}

}  // namespace

Command run_command() {
  auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary = "Submit a job without writing YAML",
      .examples =
          "  kubectl slot run pi --image perl --memory 200Mi --count 100 \\\n"
          "      --input pi.pl -- perl pi.pl\n"
          "  kubectl slot run pack --image tools --memory 1Gi --items-from files.txt \\\n"
          "      --input '$(SLOT_TASK_ITEM)' --wait -- gzip '$(SLOT_TASK_ITEM)'\n"
          "  kubectl slot run sweep --image python --memory 1Gi --table samples.csv \\\n"
          "      --input train.py --input 'data/$(sample).csv' \\\n"
          "      --result 'out-$(sample).json' --wait -- python train.py '$(sample)'",
      .arguments =
          {
              {"NAME", "The job's name (default: a new name). Put its command after --", &options->name},
              {"--image", "The container image", &options->image, "IMAGE", true},
              {"--memory", "Memory for each task, such as 700Mi", &options->memory, "SIZE", true},
              {"--cpus", "Cores for each task, such as 0.5 (default 1)", &options->cpus, "CORES"},
              {"--gpus", "GPUs for each task, such as 1 or amd.com/gpu=1", &options->gpus, "N"},
              {"--disk", "The size of each task's working directory, such as 2Gi", &options->disk, "SIZE"},
              {"--count", "Run this many tasks (default 1)", &options->count, "N"},
              {"--items-from", "Run a task for each line; - is standard input", &options->items_from, "FILE",
               false, Completion::kFiles},
              {"--table",
               "Run a task for each row of a CSV file, with $(COLUMN) for its cells; - is standard input",
               &options->table, "FILE", false, Completion::kFiles},
              {"--input", "Send a file, folder or glob to the tasks; may be repeated", &options->inputs,
               "PATH", false, Completion::kFiles},
              {"--result",
               "Bring back a file, folder or glob; may be repeated (default: new or changed files in the "
               "task's folder, without subfolders)",
               &options->results, "PATH"},
              naming_a_workspace({"--workspace",
                                  "Keep the job's files in this workspace (default: the job's name)",
                                  &options->workspace, "NAME"}),
              {"--checkpoint",
               "A file or folder in which a task saves its state, to go on from it later; may be repeated",
               &options->checkpoints, "PATH"},
              {"--checkpoint-exit-code",
               "The exit code by which a task says that it has saved a checkpoint (default 85)",
               &options->checkpoint_exit_code, "N"},
              {"--volume", "Mount a volume claim, read-only if you add :ro; may be repeated",
               &options->volumes, "CLAIM:PATH"},
              {"--workdir", "The task's working directory", &options->workdir, "PATH"},
              {"-e,--env", "Set an environment variable; may be repeated", &options->env, "NAME=VALUE"},
              {"--group", "The quota group to charge", &options->group, "NAME", false, Completion::kGroups},
              {"--user",
               "Count the job against this user's fair share (default: you, if the cluster requires a user)",
               &options->user, "NAME"},
              {"--priority", "Order your own jobs; a higher number starts first", &options->priority, "N"},
              {"--max-running", "Run at most this many tasks at once", &options->max_running, "N"},
              {"--max-runtime", "Hold a task that runs longer, such as 2h", &options->max_runtime, "TIME"},
              {"--pod-reuse", "Let each pod run one short task after another for about this long, such as 1m",
               &options->pod_reuse, "TIME"},
              {"--retries", "Try a task that fails this many more times", &options->retries, "N"},
              {"--success-exit-codes", "Count these exit codes as success, such as 0,3 (default 0)",
               &options->success_exit_codes, "N,N"},
              {"--max-memory",
               "If a task runs out of memory, run it again with twice as much, up to this size",
               &options->max_memory, "SIZE"},
              {"--after", "Wait for this job to complete; may be repeated", &options->after, "JOB", false,
               Completion::kJobs},
              {"--after-any", "Wait for this job to end in any way; may be repeated", &options->after_any,
               "JOB", false, Completion::kJobs},
              {"--label", "Label the job; may be repeated", &options->labels, "NAME=VALUE"},
              {"--ttl", "Delete the job this long after it ends, such as 1d", &options->ttl, "TIME"},
              {"--hold", "Start no task until you release the job", &options->hold},
              {"--wait", "Wait for the job to end, and fetch its results into the current folder",
               &options->wait},
              {.names = "--dry-run{client}",
               .help = "Check the job, but submit and upload nothing; with --dry-run=server the cluster "
                       "checks it too",
               .value = &options->dry_run,
               .choices = {"client", "server", "none"}},
          },
      .formats = {"json", "yaml"},
      .takes_trailing_words = true,
      .run = [options](Session& session) { return run_job(session, *options); }};
}

}  // namespace slotwarden::cli
