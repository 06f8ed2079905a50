#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/objects/rehearsal.h"

namespace slotwarden::cli {

// The cluster that these manifests describe. As with kubectl apply, a later object replaces an earlier one of
// its name, and `ns` is the namespace of those that give none. Other kinds are left out with a note.
//
// Without `now` the time is that of the newest NodeReport, so that a saved cluster does not go stale, or else
// the present. Jobs without a creation time are the youngest, in the order given. Throws if
// the cluster would not fit in memory.
Snapshot read_scenario(const std::vector<std::string>& paths, const std::string& ns, std::optional<Time> now);

}  // namespace slotwarden::cli
