#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/kube/config.h"
#include "common/kube/request.h"
#include "common/runtime/loop.h"

namespace slotwarden::kube {

struct ClientOptions {
  std::string user_agent = "slotwarden";  // the version is appended; also the default field manager
  size_t max_in_flight = 32;              // the rest wait in order; streams do not count
  // No answer, 429 and 5xx are tried again, after Retry-After or a jittered pause that doubles.
  int max_attempts = 5;
  std::chrono::milliseconds first_backoff{100};
  std::chrono::milliseconds max_backoff{10'000};
  std::chrono::seconds timeout{30};  // of silence, for one attempt

  // Asked just before every attempt of a write. If it says no, the answer is `withheld`.
  std::function<bool()> may_write;
  // Told the verb and target of every attempt, for metrics. The status is 0 if no answer came.
  std::function<void(const Request& request, int status)> observe;
};

// An asynchronous client of the API server. Call it on the loop's thread; callbacks run there too, never
// inside the call, and not once the client is destroyed. The loop must outlive it.
class Client {
 public:
  using Callback = std::function<void(const Response&)>;

  // Throws if the address, certificates or key in `config` are unusable.
  Client(runtime::Loop& loop, Config config, ClientOptions options = {});
  ~Client();

  // Every failure is a Response. Requests may finish in any order.
  void send(Request request, Callback done = nullptr);

  // One attempt whose body, if it succeeds, goes to `chunk` as it arrives. `done` has an ok status if the
  // server ended the stream in order. It is cut after `idle_limit` of silence. The client must outlive the
  // handle.
  runtime::Handle stream(const Request& request, std::chrono::seconds idle_limit,
                         std::function<void(std::string_view)> chunk, Callback done);

  // Requests sent whose callback has not run yet.
  size_t pending() const;

  // Replaces ClientOptions::may_write, for a gate that itself needs the client, as an Election does.
  void set_write_gate(std::function<bool()> may_write);

  runtime::Loop& loop() const;
  const ClientOptions& options() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace slotwarden::kube
