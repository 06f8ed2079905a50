#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/kube/client.h"

namespace slotwarden::kube {

// A client that waits for each answer, for commands, installers and tests. It runs a loop of its own.
class BlockingClient {
 public:
  explicit BlockingClient(Config config, ClientOptions options = {})
      : client_(loop_, std::move(config), std::move(options)) {}

  Response send(Request request);
  // Throws the failure's message unless the answer is ok.
  Response must(Request request);

  // Shows every selected object to `visit`, a page at a time, and returns the last page's answer or the
  // failure.
  Response for_each(const Selection& selection, const JsonVisitor& visit);

  // Throws on failure, and on a malformed object.
  template <class T>
  std::vector<T> list(const Selection& selection) {
    std::vector<T> objects;
    check(for_each(selection, [&](const nlohmann::json& json) { from_json(json, objects.emplace_back()); }));
    return objects;
  }

  // For watches and streams, which advance while `loop()` runs.
  Client& async() { return client_; }
  runtime::Loop& loop() { return loop_; }

 private:
  static void check(const Response& response);

  runtime::Loop loop_;
  Client client_;
};

}  // namespace slotwarden::kube
