#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct ssl_ctx_st;

namespace slotwarden::http {

// Certificates and keys are PEM text.
struct TlsOptions {
  std::string ca;           // the only roots to trust; empty: the system's
  std::string server_name;  // the name to ask for and verify; empty: the URL's host
  bool verify = true;
  std::string certificate;  // ours, followed by any intermediates
  std::string key;
};

// TlsOptions, parsed once and applied to each connection. Thread-safe.
class Tls {
 public:
  // Throws if a certificate or the key is unusable.
  Tls(const TlsOptions& options, const std::string& host);
  ~Tls();

  // This must outlive the handshakes made with `context`.
  void configure(ssl_ctx_st* context);

  // Why the server's certificate was refused in the latest handshake; empty if it was not.
  std::string refusal() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// cpprestsdk loads the system's roots for every connection, which takes 25 ms, before Tls replaces them. This
// points SSL_CERT_FILE at /dev/null for the whole process. Call it before other threads read the environment.
void skip_system_roots();

// The environment as "NAME=value" lines, with SSL_CERT_FILE as the process got it. For child processes.
std::vector<std::string> original_environment();

std::string encode_base64(std::string_view bytes);
// Nothing if `text` is not base64. White space is ignored.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace slotwarden::http
