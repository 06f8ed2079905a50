#pragma once

#include <string>
#include <vector>

#include "cli/session/command.h"

namespace slotwarden::cli {

// Answers kubectl's completion request: prints what may stand for the last of `words`, one a line, and then
// ":" and the directive that says whether the shell should complete file names.
Exit complete(const std::vector<std::string>& words, std::vector<Command> commands);

}  // namespace slotwarden::cli
