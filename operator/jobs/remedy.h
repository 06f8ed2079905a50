#pragma once

#include "operator/jobs/outcome.h"

namespace slotwarden::jobs {

// What to change so that a task held with this outcome runs, as a sentence.
std::string remedy_for(const Outcome& outcome, const JobSpec& spec);

}  // namespace slotwarden::jobs
