#include "cli/session/command.h"

#include <sstream>

namespace slotwarden::cli {

std::vector<std::string> spellings(const Argument& argument) {
  std::vector<std::string> names;
  std::istringstream list(argument.names.substr(0, argument.names.find('{')));
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

}  // namespace slotwarden::cli
