#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slotwarden::install {

// What /proc says about a process.
struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;
  std::vector<std::string> arguments;
  // Differs between any two processes, also across reboots.
  std::string identity;
};

// Empty if it has exited.
std::optional<Process> find_process(pid_t pid);

bool has_children(pid_t pid);

// The parts of /proc/PID/`file` between `separator`s. None if the process has exited.
std::vector<std::string> process_entries(pid_t pid, std::string_view file, char separator);

// The value of a Go program's flag, given as -name or --name, with "=" or as the next argument.
std::optional<std::string> flag_value(const std::vector<std::string>& arguments, std::string_view name);

}  // namespace slotwarden::install
