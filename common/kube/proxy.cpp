#include "common/kube/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <sstream>

namespace slotwarden::kube {
namespace {

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

std::string proxy_variable(const std::string& name) {
  for (const std::string& spelling : {name, lower_case(name)}) {
    if (const char* value = std::getenv(spelling.c_str()); value != nullptr && *value != '\0') return value;
  }
  return "";
}

bool in_range(const std::string& host, const std::string& range) {
  size_t slash = range.find('/');
  int family = host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  std::array<uint8_t, 16> address{};
  std::array<uint8_t, 16> network{};
  size_t bits = 0;
  if (slash == std::string::npos || inet_pton(family, host.c_str(), address.data()) != 1 ||
      inet_pton(family, range.substr(0, slash).c_str(), network.data()) != 1 ||
      std::from_chars(range.data() + slash + 1, range.data() + range.size(), bits).ec != std::errc() ||
      bits > 128) {
    return false;
  }
  for (size_t bit = 0; bit < bits; ++bit) {
    if (((address.at(bit / 8) ^ network.at(bit / 8)) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool exempts(std::string entry, const std::string& host, const std::string& authority) {
  if (entry == "*" || entry == host || entry == authority || in_range(host, entry)) return true;
  if (entry.starts_with("*.")) entry.erase(0, 1);
  if (!entry.starts_with('.')) entry.insert(0, ".");
  return host.ends_with(entry) || authority.ends_with(entry);
}

}  // namespace

std::string proxy_from_environment(std::string_view server) {
  std::string proxy = proxy_variable(server.starts_with("http://") ? "HTTP_PROXY" : "HTTPS_PROXY");
  if (proxy.empty()) return "";

  if (size_t scheme = server.find("://"); scheme != std::string_view::npos) server.remove_prefix(scheme + 3);
  std::string authority = lower_case(std::string(server.substr(0, server.find('/'))));
  std::string host = authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                                : authority.substr(0, authority.find(':'));
  std::string exemptions = lower_case(proxy_variable("NO_PROXY")) + ",localhost,127.0.0.0/8,::1";
  std::ranges::replace(exemptions, ',', ' ');
  std::istringstream entries(exemptions);
  for (std::string entry; entries >> entry;) {
    if (exempts(entry, host, authority)) return "";
  }
  return proxy.find("://") == std::string::npos ? "http://" + proxy : proxy;
}

}  // namespace slotwarden::kube
