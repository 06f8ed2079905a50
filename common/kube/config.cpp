#include "common/kube/config.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/http/tls.h"
#include "common/kube/json.h"
#include "common/kube/proxy.h"
#include "common/kube/yaml.h"

namespace slotwarden::kube {
namespace {

constexpr size_t kLargestConfigFile = size_t{16} << 20;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A mapping in a kubeconfig, with what is needed to resolve its paths and to name it in errors.
struct Section {
  Error error(std::string_view problem) const { return Error("{}: {}: {}", file, printable(title), problem); }

  const nlohmann::json& field(std::string_view key, nlohmann::json::value_t type,
                              std::string_view kind) const {
    const nlohmann::json& value = member(body, key);
    if (!value.is_null() && value.type() != type) throw error(fmt::format("{} must be {}", key, kind));
    return value;
  }
  std::string text(std::string_view key) const {
    field(key, nlohmann::json::value_t::string, "a string; put it in quotes");
    return text_member(body, key);
  }
  bool flag(std::string_view key) const {
    return field(key, nlohmann::json::value_t::boolean, "true or false") == true;
  }
  const nlohmann::json& list(std::string_view key) const {
    return field(key, nlohmann::json::value_t::array, "a list");
  }
  Section child(const nlohmann::json& value) const { return {file, title, value}; }

  // Relative paths start at the file that holds them.
  std::string path(std::string_view key) const {
    std::string value = text(key);
    return value.empty() ? "" : (std::filesystem::absolute(file).parent_path() / value).string();
  }

  // From KEY-data, else from the file that KEY names.
  std::string pem(const std::string& key) const {
    if (std::string data = text(key + "-data"); !data.empty()) {
      if (auto decoded = http::decode_base64(data)) return *decoded;
      throw error(key + "-data is not base64");
    }
    std::string source = path(key);
    try {
      return source.empty() ? "" : read_file(source, kLargestConfigFile);
    } catch (const Error& failure) {
      throw error(fmt::format("{}: {}", key, failure.what()));
    }
  }

  std::string file;
  std::string title;
  nlohmann::json body;
};

// Several files as one.
struct Kubeconfig {
  void add(const std::string& file, const std::string& text) {
    files += (files.empty() ? "" : ", ") + file;
    for (nlohmann::json& document : parse_yaml(text, file)) {
      Section top{file, "not a kubeconfig", std::move(document)};
      if (!top.body.is_object()) throw top.error("it must be a mapping with clusters, users and contexts");
      if (current_context.empty()) current_context = top.text("current-context");
      for (const std::string kind : {"cluster", "user", "context"}) {
        for (const nlohmann::json& entry : top.list(kind + "s")) {
          std::string name = top.child(entry).text("name");
          sections[kind].try_emplace(name, file, fmt::format("{} \"{}\"", kind, name), member(entry, kind));
        }
      }
    }
  }

  const Section& find(const std::string& kind, const std::string& name) {
    auto found = sections[kind].find(name);
    if (found == sections[kind].end()) throw Error("{}: there is no {} \"{}\"", files, kind, printable(name));
    return found->second;
  }

  std::string files;  // empty: none was found
  std::string current_context;
  std::map<std::string, std::map<std::string, Section>> sections;
};

std::string kubeconfig_search_path() {
  std::string listed = environment("KUBECONFIG");
  return listed.empty() ? environment("HOME") + "/.kube/config" : listed;
}

Kubeconfig read_kubeconfig(const ConfigOptions& options) {
  Kubeconfig merged;
  if (!options.kubeconfig.empty()) {
    merged.add(options.kubeconfig, read_file(options.kubeconfig, kLargestConfigFile));
    return merged;
  }
  std::istringstream paths(kubeconfig_search_path());
  for (std::string path; std::getline(paths, path, ':');) {
    if (auto text = read_file_if_present(path, kLargestConfigFile)) merged.add(path, *text);
  }
  return merged;
}

void read_cluster(const Section& cluster, Config& config) {
  config.server = cluster.text("server");
  if (config.server.empty()) throw cluster.error("it has no server");
  if (config.server.find("://") == std::string::npos) config.server.insert(0, "https://");
  config.ca = cluster.pem("certificate-authority");
  config.tls_server_name = cluster.text("tls-server-name");
  config.insecure_skip_tls_verify = cluster.flag("insecure-skip-tls-verify");
  if (config.insecure_skip_tls_verify && !config.ca.empty()) {
    throw cluster.error("it has both a certificate authority and insecure-skip-tls-verify");
  }
  config.proxy_url = cluster.text("proxy-url");
  if (config.proxy_url.empty()) config.proxy_url = proxy_from_environment(config.server);
}

ExecPlugin read_exec_plugin(const Section& exec) {
  ExecPlugin plugin{.api_version = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .install_hint = exec.text("installHint"),
                    .interactive = exec.text("interactiveMode") != "Never",
                    .provide_cluster_info = exec.flag("provideClusterInfo")};
  if (plugin.command.empty() || plugin.api_version.empty())
    throw exec.error("exec needs command and apiVersion");
  if (plugin.command.find('/') != std::string::npos) plugin.command = exec.path("command");
  for (const nlohmann::json& argument : exec.list("args")) {
    if (!argument.is_string()) throw exec.error("args must be strings; put them in quotes");
    plugin.args.push_back(argument);
  }
  for (const nlohmann::json& variable : exec.list("env")) {
    plugin.env.emplace_back(exec.child(variable).text("name"), exec.child(variable).text("value"));
  }
  return plugin;
}

void read_user(const Section& user, Config& config) {
  // Ignoring one of these would mean acting as somebody else.
  for (const char* key : {"auth-provider", "username", "as-uid", "as-groups", "as-user-extra"}) {
    if (const nlohmann::json& value = member(user.body, key); !value.empty() && value != nlohmann::json("")) {
      throw user.error(fmt::format("{} is not supported; use a certificate, a token or an exec plugin", key));
    }
  }
  config.client_certificate = user.pem("client-certificate");
  config.client_key = user.pem("client-key");
  config.token = user.text("token");
  config.token_file = user.path("tokenFile");
  config.impersonate_user = user.text("as");
  if (const nlohmann::json& exec = member(user.body, "exec"); !exec.is_null()) {
    config.exec = read_exec_plugin(user.child(exec));
  }
}

}  // namespace

Config load_config(const ConfigOptions& options) {
  Kubeconfig kubeconfig = read_kubeconfig(options);
  if (kubeconfig.files.empty()) {
    if (options.context.empty() && !environment("KUBERNETES_SERVICE_HOST").empty())
      return in_cluster_config();
    throw Error("there is no kubeconfig at {}; set KUBECONFIG or give --kubeconfig",
                kubeconfig_search_path());
  }
  const std::string& name = options.context.empty() ? kubeconfig.current_context : options.context;
  if (name.empty()) throw Error("{}: current-context is not set", kubeconfig.files);

  const Section& context = kubeconfig.find("context", name);
  Config config;
  read_cluster(kubeconfig.find("cluster", context.text("cluster")), config);
  if (std::string user = context.text("user"); !user.empty())
    read_user(kubeconfig.find("user", user), config);
  if (std::string ns = context.text("namespace"); !ns.empty()) config.default_namespace = ns;
  return config;
}

std::vector<std::string> context_names(const ConfigOptions& options) {
  Kubeconfig kubeconfig = read_kubeconfig(options);
  std::vector<std::string> names;
  for (const auto& [name, section] : kubeconfig.sections["context"]) names.push_back(name);
  return names;
}

Config in_cluster_config(const std::string& directory) {
  std::string host = environment("KUBERNETES_SERVICE_HOST");
  std::string port = environment("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    throw Error("not in a pod: KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set");
  }
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  Config config{.server = fmt::format("https://{}:{}", host, port),
                .ca = read_file(directory + "/ca.crt", kLargestConfigFile),
                .token_file = directory + "/token"};
  config.proxy_url = proxy_from_environment(config.server);
  config.default_namespace = read_file_if_present(directory + "/namespace", 1024).value_or("default");
  return config;
}

}  // namespace slotwarden::kube
