#pragma once

#include "cli/session/session.h"

namespace slotwarden::cli {

// The command that sends a file to a job's workspace, with PATH for the reader to fill in.
std::string upload_command(const Session& session, const JobFiles& files);

// For a job with failed tasks: the last lines of standard error for the first few causes, and the commands
// that show more and that run the tasks again.
void say_how_to_mend_failures(Session& session, const SlotJob& job);

}  // namespace slotwarden::cli
