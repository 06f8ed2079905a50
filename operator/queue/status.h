#pragma once

#include "operator/queue/tasks.h"

namespace slotwarden::queue {

// The whole status of a job: that of its tasks, with the phase, the times and the conditions.
// `stored` is the status before it. A job that has finished stays as it is. It fits the tasks' budget.
JobStatus render_status(const Tasks& tasks, std::optional<Waiting> waiting, const JobStatus& stored,
                        Time now);

}  // namespace slotwarden::queue
