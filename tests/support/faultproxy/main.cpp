// faultproxy UPSTREAM_PORT: relays plain HTTP on loopback, and spoils some of it on request. It prints its
// own port, then "> COMMAND" for each command that it takes, and the command's name for each request or
// connection that it has really spoilt. Each line on standard input is a command:
//
//   429, 500   answer the next 20 requests so
//   lose       pass the next 20 requests on, and drop the connection in place of their answers
//   cut        close every connection
//   expire     close every connection, and tell the next watches that their version is too old
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <csignal>
#include <iostream>
#include <optional>
#include <thread>

#include "common/base/error.h"
#include "common/base/fd.h"
#include "common/base/files.h"

namespace slotwarden {
namespace {

std::atomic<int> throttled;
std::atomic<int> failed;
std::atomic<int> lost;
std::atomic<int> expired;
std::atomic<int> cuts;

bool take(std::atomic<int>& budget) {
  for (int left = budget; left > 0;) {
    if (budget.compare_exchange_weak(left, left - 1)) return true;
  }
  return false;
}

void note_fault(const char* name) {
  fmt::print("{}\n", name);
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

std::string answer(int status, std::string_view body) {
  return fmt::format(
      "HTTP/1.1 {} Fault\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", status,
      body.size(), body);
}

// An answer in the server's place.
struct Injected {
  const char* name;
  std::string answer;
};

std::optional<Injected> injected(std::string_view request_line) {
  if (request_line.find("watch=") != std::string_view::npos && take(expired)) {
    return Injected{
        "expire",
        answer(
            200,
            R"({"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired","message":"too old"}})"
            "\n")};
  }
  if (take(throttled))
    return Injected{"429", answer(429, R"({"kind":"Status","code":429,"message":"injected"})")};
  if (take(failed))
    return Injected{"500", answer(500, R"({"kind":"Status","code":500,"message":"injected"})")};
  return std::nullopt;
}

void relay(const Fd& client, const Fd& server) {
  const int born = cuts;
  bool losing = false;
  std::array<char, 65536> buffer{};
  std::array<pollfd, 2> ends{{{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}}};
  while (::poll(ends.data(), ends.size(), 100) >= 0 && cuts == born) {
    for (const pollfd& end : ends) {
      if (end.revents == 0) continue;
      const bool from_client = end.fd == client.get();
      const ssize_t got = ::read(end.fd, buffer.data(), buffer.size());
      if (got <= 0) return;
      if (losing && !from_client) return note_fault("lose");
      const std::string_view data(buffer.data(), static_cast<size_t>(got));
      const std::string_view line = data.substr(0, data.find('\r'));
      if (from_client && line.ends_with(" HTTP/1.1")) {
        if (const auto fault = injected(line)) {
          write_all(client.get(), "client", fault->answer);
          return note_fault(fault->name);
        }
        losing = take(lost);
      }
      write_all(from_client ? server.get() : client.get(), "socket", data);
    }
  }
  if (cuts != born) note_fault("cut");
}

void serve(const Fd& client, int upstream) {
  const Fd server(::socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address = loopback(upstream);
  if (::connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
  const int on = 1;
  for (const int fd : {client.get(), server.get()})
    ::setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  try {
    relay(client, server);
  } catch (const Error&) {
    return;  // One end has hung up, which ends the connection like any other close.
  }
}

void obey_commands() {
  for (std::string command; std::getline(std::cin, command);) {
    fmt::print("> {}\n", command);
    if (command == "429") throttled = 20;
    if (command == "500") failed = 20;
    if (command == "lose") lost = 20;
    if (command == "expire") expired = 7;
    if (command == "cut" || command == "expire") ++cuts;
  }
}

int run(int upstream) {
  const Fd listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener.get(), generic, size) != 0 || ::listen(listener.get(), 256) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    throw system_error("listen on", "loopback");
  }
  fmt::print("{}\n", ntohs(address.sin_port));
  std::thread(obey_commands).detach();
  while (Fd client{::accept(listener.get(), nullptr, nullptr)})
    std::thread(serve, std::move(client), upstream).detach();
  return 1;
}

}  // namespace
}  // namespace slotwarden

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::signal(SIGPIPE, SIG_IGN);
  return slotwarden::run(std::stoi(argv[1]));
}
