#include "cli/command.h"

#include <sstream>

namespace slotwarden::cli {

std::vector<std::string> spellings(const Argument& argument) {
  std::vector<std::string> names;
  std::istringstream list(argument.names.substr(0, argument.names.find('{')));
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(run_command());
  commands.push_back(queue_command());
  commands.push_back(why_command());
  commands.push_back(wait_command());
  commands.push_back(logs_command());
  commands.push_back(hold_command());
  commands.push_back(release_command());
  commands.push_back(nodes_command());
  commands.push_back(quota_command());
  commands.push_back(usage_command());
  commands.push_back(doctor_command());
  commands.push_back(simulate_command());
  return commands;
}

}  // namespace slotwarden::cli
