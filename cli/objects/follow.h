#pragma once

#include <optional>
#include <string>

#include "cli/session/session.h"

namespace slotwarden::cli {

// Shows a job's progress until it completes, fails, is held, is deleted or meets a DeadEnd, or `timeout`
// passes.
Exit follow_job(Session& session, const std::string& name, std::optional<Duration> timeout);

}  // namespace slotwarden::cli
