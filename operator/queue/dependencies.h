#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/api/slot_job.h"

namespace slotwarden::queue {

// What `after` needs to know of one job.
struct AfterFacts {
  const std::vector<std::string>& after;
  const std::vector<std::string>& completed;  // Those of `after` that are known to have completed.
  JobPhase phase;                             // As stored.
};

// Finds a job of the same namespace by its name.
using FindJob = std::function<std::optional<AfterFacts>(const std::string& name)>;

struct Dependencies {
  std::optional<Waiting> waiting;      // Why `after` holds the job back, if it does.
  std::vector<std::string> completed;  // To be stored, so that these jobs may then be deleted.
};

// A name stands for the job that has it now. A remembered completion counts only while there is none, and is
// forgotten once another job takes the name.
//
// `find` must know the job `name`. A wait on a cycle is an ordinary one here; see Cycles.
Dependencies check_dependencies(const std::string& name, const FindJob& find);

}  // namespace slotwarden::queue
