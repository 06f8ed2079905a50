#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace slotwarden::kube {

// A program that prints an ExecCredential (client.authentication.k8s.io).
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::vector<std::pair<std::string, std::string>> env;
  std::string install_hint;
  bool interactive = true;  // may read standard input, if that is a terminal
  bool provide_cluster_info = false;
};

// Where the API server is and how to prove who we are. Certificates and keys are PEM text.
struct Config {
  std::string server;  // "https://host:port", perhaps with a path prefix
  std::string ca;      // empty: the system's roots
  std::string tls_server_name;
  bool insecure_skip_tls_verify = false;
  std::string proxy_url;

  std::string client_certificate;
  std::string client_key;
  std::string token;
  std::string token_file;  // read again every minute and after a 401
  std::optional<ExecPlugin> exec;
  std::string impersonate_user;

  std::string default_namespace = "default";
};

struct ConfigOptions {
  std::string kubeconfig;  // --kubeconfig
  std::string context;     // --context; empty: the current one
};

// Looks where kubectl does: `options.kubeconfig`, else the files in $KUBECONFIG (the first to define a name
// wins), else ~/.kube/config, else the pod's service account. Throws, naming the file and the entry at fault.
Config load_config(const ConfigOptions& options = {});

// The names of the contexts in those same files.
std::vector<std::string> context_names(const ConfigOptions& options);

// The service account mounted at `directory`, with the server from $KUBERNETES_SERVICE_HOST and _PORT.
Config in_cluster_config(const std::string& directory = "/var/run/secrets/kubernetes.io/serviceaccount");

}  // namespace slotwarden::kube
