#include <nlohmann/json.hpp>

#include "cli/commands/commands.h"
#include "cli/session/session.h"
#include "cli/terminal/output.h"

namespace slotwarden::cli {

Command hold_command() {
  auto name = std::make_shared<std::string>();
  auto run = [name](Session& session) {
    SlotJob job = session.job(*name);
    if (job.status.finished) throw Error("{} has already finished", job.meta.name);
    nlohmann::json patch = {{"metadata", {{"uid", job.meta.uid}}}, {"spec", {{"hold", true}}}};
    session.client().must(kube::merge_patch(session.job_target(*name), serialize(patch)));
    say(fmt::format("slotjob/{} {}", job.meta.name, job.spec.hold ? "was already held" : "held"));
    return kSuccess;
  };
  return {.name = "hold",
          .summary = "Stop a job's tasks until it is released",
          .examples = "  kubectl slot hold sweep",
          .arguments = {{"JOB", "The job", name.get(), "", true, Completion::kJobs}},
          .run = run};
}

}  // namespace slotwarden::cli
