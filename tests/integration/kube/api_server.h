#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "common/api/fields.h"
#include "common/kube/blocking.h"

namespace slotwarden::kube {

using namespace std::chrono_literals;

// A client of the real API server in $KUBECONFIG, and a namespace of the test's own.
class ApiServer : public testing::Test {
 protected:
  ApiServer() { client_.must(create({kNamespaces}, serialize({{"metadata", {{"name", ns_}}}}))); }

  [[nodiscard]] bool await(const std::function<bool()>& done) { return client_.loop().run_until(done, 60s); }
  nlohmann::json fetch(Target object) { return parse_lean(client_.must(get(std::move(object))).body); }

  Config config_ = load_config();
  BlockingClient client_{config_};
  std::string ns_ = "test-" + std::to_string(std::random_device()());
};

}  // namespace slotwarden::kube
