#pragma once

#include "operator/jobs/ledger.h"

namespace slotwarden::jobs {

// The whole status of a job: the ledger's, with the phase, the times and the conditions. Pure.
// `stored` is the status before it. A job that has finished stays as it is.
JobStatus render_status(const Ledger& ledger, std::optional<Waiting> waiting, const JobStatus& stored,
                        Time now);

}  // namespace slotwarden::jobs
