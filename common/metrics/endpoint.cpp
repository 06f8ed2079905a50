#include "common/metrics/endpoint.h"

#include "common/http/server.h"

namespace slotwarden::metrics {

Endpoint::Endpoint(runtime::Loop& loop, const Registry& registry, const std::string& listen,
                   std::function<bool()> ready) {
  auto serve = [&registry, ready = std::move(ready)](const std::string& path) -> http::Page {
    if (path == "/metrics") return {200, registry.text(), "text/plain; version=0.0.4; charset=utf-8"};
    if (path == "/readyz" && !ready()) return {503, "not ready\n"};
    if (path == "/readyz" || path == "/healthz") return {200, "ok\n"};
    return {404, "try /metrics, /healthz or /readyz\n"};
  };
  server_ = std::make_unique<http::Server>(loop, listen, std::move(serve));
}

Endpoint::~Endpoint() = default;

}  // namespace slotwarden::metrics
