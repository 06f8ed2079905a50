#include "cli/commands/commands.h"
#include "cli/objects/follow.h"
#include "cli/session/flags.h"

namespace slotwarden::cli {

Command wait_command() {
  struct Options {
    std::string job, timeout;
  };
  auto options = std::make_shared<Options>();
  auto run = [options](Session& session) {
    std::optional<Duration> timeout;
    if (!options->timeout.empty()) timeout = duration_flag("--timeout", options->timeout);
    return follow_job(session, options->job, timeout);
  };
  return {.name = "wait",
          .summary = "Follow a job until it completes, fails or is held",
          .examples =
              "  kubectl slot wait sweep && echo done\n  # Exit status: 0 completed, 3 failed, 4 held, 5 "
              "timed out.\n  # 3 and 4 are also for a job that this one runs after.",
          .arguments = {{"JOB", "The job", &options->job, "", true, Completion::kJobs},
                        {"--timeout", "Give up after this long, such as 30m", &options->timeout, "TIME"}},
          .run = run};
}

}  // namespace slotwarden::cli
