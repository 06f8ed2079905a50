#pragma once

#include "common/metrics/metrics.h"
#include "operator/controller/state.h"

namespace slotwarden::controller {

// The metrics that describe the present: jobs, tasks, groups and nodes.
void fill_gauges(State& state, metrics::Registry& scrape);

}  // namespace slotwarden::controller
