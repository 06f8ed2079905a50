#pragma once

// The work of the chart's hooks. Each prints what it did, and throws Error if it did not succeed in time.

#include <chrono>
#include <string>

#include "common/kube/config.h"

namespace slotwarden::helm {

// For `helm uninstall`, once the operator is gone. Waits until the DaemonSet "slotwarden-restore" in `ns` has
// restored every node that is Ready. Whether or not it has, then takes the finalizer off the tasks' pods and
// deletes that DaemonSet, the NodeReports and the operator's Lease.
void finish_uninstall(const kube::Config& config, const std::string& ns, std::chrono::seconds timeout);

// For `helm test`: waits until the SlotJob has completed.
void await_job(const kube::Config& config, const std::string& ns, const std::string& name,
               std::chrono::seconds timeout);

}  // namespace slotwarden::helm
