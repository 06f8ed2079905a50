#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "common/api/fields.h"
#include "common/base/error.h"
#include "common/base/fd.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/http/tls.h"
#include "common/kube/credentials.h"
#include "common/kube/json.h"

namespace slotwarden::kube {
namespace {

std::vector<std::string> plugin_environment(const Config& config, bool interactive) {
  nlohmann::json info = {{"apiVersion", config.exec->api_version},
                         {"kind", "ExecCredential"},
                         {"spec", {{"interactive", interactive}}}};
  if (config.exec->provide_cluster_info) {
    info["spec"]["cluster"] = {{"server", config.server},
                               {"certificate-authority-data", http::encode_base64(config.ca)},
                               {"tls-server-name", config.tls_server_name},
                               {"insecure-skip-tls-verify", config.insecure_skip_tls_verify},
                               {"proxy-url", config.proxy_url}};
  }
  std::vector<std::string> lines = http::original_environment();
  auto set = [&](const std::string& name, const std::string& value) {
    std::string prefix = name + "=";
    std::erase_if(lines, [&](const std::string& line) { return line.starts_with(prefix); });
    lines.push_back(prefix + value);
  };
  for (const auto& [name, value] : config.exec->env) set(name, value);
  set("KUBERNETES_EXEC_INFO", serialize(info));
  return lines;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// It shares our standard error, where plugins print their log-in instructions.
pid_t start_plugin(const Config& config, Fd output) {
  const ExecPlugin& plugin = *config.exec;
  bool interactive = plugin.interactive && isatty(STDIN_FILENO) == 1;
  std::vector<std::string> environment = plugin_environment(config, interactive);
  std::vector<std::string> arguments = plugin.args;
  arguments.insert(arguments.begin(), plugin.command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  if (!interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);  // cpprestsdk's sockets lack CLOEXEC
  pid_t pid = 0;
  int error = posix_spawnp(&pid, plugin.command.c_str(), &actions, nullptr, c_strings(arguments).data(),
                           c_strings(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return pid;
  throw Error("{}{}{}", system_error("run the credential plugin", plugin.command, error).what(),
              plugin.install_hint.empty() ? "" : ". ", plugin.install_hint);
}

std::string plugin_output(const Config& config, const std::string& name) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("make a pipe for", name);
  Fd reader(ends[0]);
  pid_t pid = start_plugin(config, Fd(ends[1]));
  int status = 0;
  std::string output;
  try {
    output = read_all(reader.get(), name, size_t{1} << 20);
  } catch (const Error&) {
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
    throw;
  }
  waitpid(pid, &status, 0);
  if (WIFSIGNALED(status)) throw Error("{} was killed by signal {}", name, WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) throw Error("{} failed with exit status {}", name, WEXITSTATUS(status));
  return output;
}

}  // namespace

Credential run_exec_plugin(const Config& config) {
  std::string name = "the credential plugin " + printable(config.exec->command);
  nlohmann::json printed = parse_lean(plugin_output(config, name));
  if (text_member(printed, "kind") != "ExecCredential" ||
      text_member(printed, "apiVersion") != config.exec->api_version) {
    throw Error("{} did not print an ExecCredential of {}", name, printable(config.exec->api_version));
  }
  const nlohmann::json& status = member(printed, "status");
  Credential credential{text_member(status, "token"), text_member(status, "clientCertificateData"),
                        text_member(status, "clientKeyData")};
  if (credential.token.empty() && credential.certificate.empty()) {
    throw Error("{} printed neither a token nor a certificate", name);
  }
  if (const auto& expires = text_member(status, "expirationTimestamp"); !expires.empty()) {
    credential.expires = parse_time(expires);
  }
  return credential;
}

}  // namespace slotwarden::kube
