#include "cli/command.h"

namespace slotwarden::cli {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(hold_command());
  return commands;
}

}  // namespace slotwarden::cli
