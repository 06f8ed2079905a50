#pragma once

#include <sys/types.h>

#include "shim/slot/settings.h"

namespace slotwarden::hook {

// Sets the rlimits and oom_score_adj of a container's first process, which its tree inherits. A hook without
// CAP_SYS_RESOURCE cannot raise a hard limit, and then leaves the lower one. Throws on any other failure.
void limit_process(pid_t pid, const slot::Settings& settings);

}  // namespace slotwarden::hook
