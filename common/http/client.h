#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/http/tls.h"
#include "common/runtime/loop.h"

namespace slotwarden::http {

struct ClientOptions {
  std::string url;  // "https://host:port", perhaps with a path that every request's is appended to
  TlsOptions tls;
  std::string proxy_url;  // "http://[user:password@]host:port"; empty: none, whatever the environment says
};

struct Request {
  std::string method = "GET";
  std::string target;  // path and query, escaped
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  std::chrono::seconds idle_limit{30};  // the exchange fails after this much silence
};

struct Response {
  int status = 0;     // 0: no whole answer came
  std::string error;  // why not
  std::string body;
  std::optional<std::chrono::seconds> retry_after;
};

// An HTTP/1.1 client of one server, which keeps its connections. It follows no redirect. A request on a kept
// connection that the server has closed is sent again. Use it on the loop's thread, where its callbacks run.
class Client {
 public:
  using Done = std::function<void(Response)>;
  using Chunk = std::function<void(std::string_view)>;

  // Throws if a URL, certificate or key is unusable.
  Client(runtime::Loop& loop, const ClientOptions& options);
  ~Client();

  // With `chunk`, the body of a 2xx answer goes there as it arrives, and reading pauses while the loop is
  // behind. Dropping the handle ends the exchange and its callbacks; it must not outlive the client.
  runtime::Handle send(Request request, Done done, Chunk chunk = nullptr);

  // For exchanges that start from now on.
  void set_certificate(const std::string& certificate, const std::string& key);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// `text` as one path segment or query value.
std::string escape(std::string_view text);

}  // namespace slotwarden::http
