#include "shim/install/process.h"

#include <filesystem>
#include <fstream>

#include "common/base/error.h"
#include "common/base/files.h"

namespace slotwarden::install {

std::vector<std::string> process_entries(pid_t pid, std::string_view file, char separator) {
  std::ifstream stream(fmt::format("/proc/{}/{}", pid, file));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(stream, entry, separator);) entries.push_back(entry);
  return entries;
}

std::optional<Process> find_process(pid_t pid) {
  // Counted from the end of the name, which may hold spaces and brackets.
  constexpr ptrdiff_t kParent = 2;
  constexpr ptrdiff_t kStartTime = 20;
  const std::vector<std::string> fields = process_entries(pid, "stat", ' ');
  const std::vector<std::string> name = process_entries(pid, "comm", '\n');
  auto name_end = fields.end();
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (field->ends_with(')')) name_end = field;
  }
  if (name.empty() || fields.end() - name_end <= kStartTime) return std::nullopt;
  return Process{
      .pid = pid,
      .parent = std::stoi(name_end[kParent]),
      .name = name.front(),
      .arguments = process_entries(pid, "cmdline", '\0'),
      .identity = fmt::format("{} {} {}", pid, name_end[kStartTime],
                              read_file("/proc/sys/kernel/random/boot_id", 64)),
  };
}

// Each thread has a list of its own.
bool has_children(pid_t pid) {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), gone), end;
       thread != end; thread.increment(gone)) {
    const std::string list = fmt::format("task/{}/children", thread->path().filename().string());
    if (!process_entries(pid, list, ' ').empty()) return true;
  }
  return false;
}

std::optional<std::string> flag_value(const std::vector<std::string>& arguments, std::string_view name) {
  std::optional<std::string> value;
  for (size_t i = 1; i < arguments.size(); ++i) {
    std::string_view flag = arguments[i];
    if (!flag.starts_with('-')) continue;
    flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
    if (flag == name && i + 1 < arguments.size()) value = arguments[++i];
    if (flag.starts_with(fmt::format("{}=", name))) value = flag.substr(name.size() + 1);
  }
  return value;
}

}  // namespace slotwarden::install
