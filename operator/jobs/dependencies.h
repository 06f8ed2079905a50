#pragma once

#include "operator/jobs/job.h"

namespace slotwarden::jobs {

// Why `after` holds the job back, or nothing if it does not. It notes in the job which of its dependencies
// have completed, so that they may then be deleted. Only a stored status counts.
std::optional<Waiting> check_dependencies(Job& job, const JobMap& jobs);

}  // namespace slotwarden::jobs
