#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace slotwarden::cli {

// Answers kubectl's completion request: prints what may stand for the last of `words`, one a line, and then
// ":" and the directive that says whether the shell should offer files.
Exit complete(const std::vector<std::string>& words);

}  // namespace slotwarden::cli
