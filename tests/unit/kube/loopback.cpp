#include "tests/unit/kube/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <csignal>
#include <optional>
#include <sstream>

#include "common/base/error.h"

namespace slotwarden::loopback {
namespace {

std::string pem_text(const std::function<void(BIO*)>& write) {
  std::shared_ptr<BIO> out(BIO_new(BIO_s_mem()), BIO_vfree);
  write(out.get());
  char* data = nullptr;
  size_t size = BIO_get_mem_data(out.get(), &data);
  return {data, size};
}

std::shared_ptr<SSL_CTX> server_context(const Identity& identity) {
  std::string pem = identity.certificate + identity.key;
  std::shared_ptr<BIO> in(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_vfree);
  std::shared_ptr<X509> certificate(PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr), X509_free);
  std::shared_ptr<EVP_PKEY> key(PEM_read_bio_PrivateKey(in.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX_use_certificate(context.get(), certificate.get());
  SSL_CTX_use_PrivateKey(context.get(), key.get());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  return context;
}

std::optional<Seen> read_request(const std::function<bool(char&)>& next) {
  std::string head;
  for (char byte = 0; !head.ends_with("\r\n\r\n"); head += byte) {
    if (!next(byte)) return std::nullopt;
  }
  Seen seen;
  std::istringstream lines(head);
  lines >> seen.method >> seen.target;
  for (std::string line; std::getline(lines, line);) {
    size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    line.pop_back();
    seen.headers[line.substr(0, colon)] = line.substr(line.find_first_not_of(' ', colon + 1));
  }
  if (seen.headers.contains("Content-Length")) seen.body.resize(std::stoul(seen.headers["Content-Length"]));
  for (char& byte : seen.body) next(byte);
  return seen;
}

}  // namespace

Identity make_identity(const std::string& common_name, const std::string& alternative_names) {
  std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  std::shared_ptr<X509> owner(X509_new(), X509_free);
  X509* certificate = owner.get();
  X509_set_version(certificate, X509_VERSION_3);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -3600);
  X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
  X509_set_pubkey(certificate, key.get());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                             reinterpret_cast<const unsigned char*>(common_name.c_str()), -1, -1, 0);
  X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
  X509_EXTENSION* names =
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_names.c_str());
  X509_add_ext(certificate, names, -1);
  X509_EXTENSION_free(names);
  X509_sign(certificate, key.get(), EVP_sha256());
  return {pem_text([&](BIO* out) { PEM_write_bio_X509(out, certificate); }), pem_text([&](BIO* out) {
            PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

Port reserve_port(bool ipv6) {
  sockaddr_in four{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  sockaddr_in6 six{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  auto* address = ipv6 ? reinterpret_cast<sockaddr*>(&six) : reinterpret_cast<sockaddr*>(&four);
  socklen_t size = ipv6 ? sizeof six : sizeof four;
  Fd socket(::socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (bind(socket.get(), address, size) != 0) throw system_error("bind", "a loopback port");
  getsockname(socket.get(), address, &size);
  return {std::move(socket), ntohs(ipv6 ? six.sin6_port : four.sin_port)};
}

bool Call::write(const std::string& data) {
  return SSL_write(connection_, data.data(), static_cast<int>(data.size())) > 0;
}

void Call::reply(int status, const std::string& body, const std::string& header) {
  complete = write(fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                               header.empty() ? "" : header + "\r\n", body));
}

bool Call::chunk(const std::string& data) {
  if (!std::exchange(chunked_, true)) write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n");
  return write(fmt::format("{:x}\r\n{}\r\n", data.size(), data));
}

void Call::end_chunks() {
  complete = chunk("");
}

void Call::hang() {
  char byte = 0;
  SSL_read(connection_, &byte, 1);
}

Server::Server(std::function<void(Call&)> handle, const ServerOptions& options)
    : handle_(std::move(handle)),
      options_(options),
      identity_(make_identity("server", options.alternative_names)),
      port_(reserve_port(options.ipv6)),
      context_(server_context(identity_)) {
  std::signal(SIGPIPE, SIG_IGN);
  listen(port_.socket.get(), 128);
  acceptor_ = std::jthread([this] {
    while (Fd socket{accept4(port_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      connections_.emplace_back([this, fd = socket.get()] {
        serve(fd);
        shutdown(fd, SHUT_RDWR);
      });
      sockets_.push_back(std::move(socket));
    }
  });
}

Server::~Server() {
  shutdown(port_.socket.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Fd& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);
}

std::string Server::url() const {
  return fmt::format("https://{}:{}", options_.ipv6 ? "[::1]" : "127.0.0.1", port_.number);
}

std::vector<Seen> Server::requests() const {
  std::lock_guard lock(mutex_);
  return requests_;
}

Seen Server::record(Seen seen) {
  std::lock_guard lock(mutex_);
  seen.number = requests_.size();
  return requests_.emplace_back(std::move(seen));
}

void Server::serve(int socket) {
  if (options_.behind_connect) {
    auto connect = read_request([&](char& byte) { return recv(socket, &byte, 1, 0) == 1; });
    if (!connect) return;
    record(*connect);
    constexpr std::string_view kEstablished = "HTTP/1.1 200 OK\r\n\r\n";
    send(socket, kEstablished.data(), kEstablished.size(), 0);
  }
  std::shared_ptr<SSL> connection(SSL_new(context_.get()), SSL_free);
  SSL_set_fd(connection.get(), socket);
  if (SSL_accept(connection.get()) != 1) return;
  while (auto seen = read_request([&](char& byte) { return SSL_read(connection.get(), &byte, 1) == 1; })) {
    if (X509* client = SSL_get0_peer_certificate(connection.get())) {
      seen->client_name = pem_text(
          [&](BIO* out) { X509_NAME_print_ex(out, X509_get_subject_name(client), 0, XN_FLAG_RFC2253); });
    }
    if (const char* name = SSL_get_servername(connection.get(), TLSEXT_NAMETYPE_host_name))
      seen->server_name = name;
    Call call(connection.get(), record(*seen));
    handle_(call);
    if (!call.complete) return;
  }
}

}  // namespace slotwarden::loopback
