#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "common/api/time.h"
#include "common/kube/config.h"

namespace slotwarden::kube {

struct Credential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Time> expires;
};

// Runs the plugin of `config` to its end. Throws if it fails or prints no credential.
Credential run_exec_plugin(const Config& config);

// The credential to use now: the configured one, or the latest from the token file or the exec plugin.
class Credentials {
 public:
  explicit Credentials(Config config, std::function<Time()> now = wall_clock);

  // Blocks while a plugin runs. Throws if there has never been a token file to read, or the plugin fails.
  const Credential& current();

  // The server has refused the current one. Returns whether `current` may now give another.
  bool refused();

 private:
  Config config_;
  std::function<Time()> now_;
  std::optional<Credential> credential_;
};

}  // namespace slotwarden::kube
