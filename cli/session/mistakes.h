#pragma once

#include <string>
#include <vector>

#include "cli/session/command.h"

// What to tell someone whose words the flag parser had no use for.
namespace slotwarden::cli {

// "; did you mean queue?", for the names that start with `word` or are the fewest edits away, up to two.
std::string guess_among(const std::vector<std::string>& names, const std::string& word);

std::string unknown_command(const std::string& word, const std::vector<Command>& commands);

// `words` is not empty. `arguments` are all that `command` takes.
std::string unexpected_words(const std::vector<std::string>& words, const Command& command,
                             const std::vector<Argument>& arguments);

}  // namespace slotwarden::cli
