#include "shim/install/runc_handlers.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden::install {
namespace {

std::string search_path_of(pid_t pid) {
  constexpr std::string_view kPrefix = "PATH=";
  for (const std::string& variable : process_entries(pid, "environ", '\0')) {
    if (variable.starts_with(kPrefix)) return variable.substr(kPrefix.size());
  }
  return Host::kUsualPath;
}

std::string look_up_program(const Host& host, const std::string& name, std::string_view search_path) {
  if (contains(name, "/")) return name;
  for (const std::string_view folder : split(search_path, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (host.status(path)) return path;
  }
  return name;
}

}  // namespace

bool is_runc(const Host& host, const Runtime& runtime, const std::string& search_path) {
  if (runtime.type != "io.containerd.runc.v2") return false;
  const std::string name = runtime.program.empty() ? "runc" : runtime.program;
  try {
    const std::string said =
        host.run(look_up_program(host, name, search_path), {name, "--version"}, search_path);
    return std::ranges::any_of(split(said, '\n'),
                               [](std::string_view line) { return line.starts_with("runc version"); });
  } catch (const Error&) {
    return false;
  }
}

std::set<std::string> find_runc_handlers(const Host& host, const Containerd& containerd) {
  const std::string search_path = search_path_of(containerd.process.pid);
  const std::vector<Runtime> runtimes = ask_runtimes(host, containerd.socket);
  std::set<std::string> handlers;
  for (const Runtime& runtime : runtimes) {
    if (!is_runc(host, runtime, search_path)) continue;
    handlers.insert(runtime.handler);
    if (runtime.is_default) handlers.insert("");
  }
  return handlers;
}

}  // namespace slotwarden::install
