#pragma once

#include <string>
#include <string_view>

namespace slotwarden::kube {

// The proxy that HTTPS_PROXY (HTTP_PROXY for an http URL) and NO_PROXY give for `server`, or "". As in
// kubectl, lower-case names count too, loopback is never proxied, and NO_PROXY holds "*", hosts, domains and
// CIDR ranges.
std::string proxy_from_environment(std::string_view server);

}  // namespace slotwarden::kube
