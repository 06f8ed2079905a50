#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/base/fd.h"

struct ssl_st;
struct ssl_ctx_st;

// A real HTTPS server on loopback whose every answer is scripted by a test.
namespace slotwarden::loopback {

// A self-signed certificate, which serves as its own authority, and its key, as PEM.
struct Identity {
  std::string certificate;
  std::string key;
};
Identity make_identity(const std::string& common_name, const std::string& alternative_names = "IP:127.0.0.1");

// A port of 127.0.0.1 that is ours, and refuses connections until something listens on `socket`.
struct Port {
  Fd socket;
  int number = 0;
};
Port reserve_port(bool ipv6 = false);

struct Seen {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;
  std::string body;
  std::string client_name;  // from its certificate
  std::string server_name;  // that it asked for
  size_t number = 0;        // among all requests, from 0
};

// One request. A handler that leaves the answer incomplete cuts the connection.
class Call {
 public:
  Call(ssl_st* connection, Seen seen) : request(std::move(seen)), connection_(connection) {}

  void reply(int status, const std::string& body = "{}", const std::string& header = "");
  // Part of a chunked 200. Returns false if the client has gone.
  bool chunk(const std::string& data);
  void end_chunks();
  // Says nothing until the client hangs up or the server is destroyed.
  void hang();

  const Seen request;
  bool complete = false;

 private:
  bool write(const std::string& data);

  ssl_st* connection_;
  bool chunked_ = false;
};

struct ServerOptions {
  std::string alternative_names = "IP:127.0.0.1";
  bool ipv6 = false;
  bool behind_connect = false;  // each connection starts with a proxy's CONNECT, which counts as a request
};

class Server {
 public:
  // `handle` runs on a thread for each connection.
  explicit Server(std::function<void(Call&)> handle, const ServerOptions& options = {});
  ~Server();

  std::string url() const;
  int port() const { return port_.number; }
  const std::string& authority() const { return identity_.certificate; }
  std::vector<Seen> requests() const;

 private:
  void serve(int socket);
  Seen record(Seen seen);

  std::function<void(Call&)> handle_;
  ServerOptions options_;
  Identity identity_;
  Port port_;
  std::shared_ptr<ssl_ctx_st> context_;
  mutable std::mutex mutex_;
  std::vector<Seen> requests_;
  std::vector<Fd> sockets_;
  std::vector<std::jthread> connections_;
  std::jthread acceptor_;
};

}  // namespace slotwarden::loopback
