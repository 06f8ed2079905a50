#pragma once

#include "operator/jobs/outcome.h"

namespace slotwarden::jobs {

// The command that releases the job's tasks, in backquotes.
std::string release_command(const ObjectMeta& job);

// What to change so that a task held with this outcome runs, as a sentence. `release` is the job's
// release_command.
std::string remedy_for(const Outcome& outcome, const JobSpec& spec, std::string_view release);

}  // namespace slotwarden::jobs
