#include "common/http/pool.h"

#include <openssl/ssl.h>
#include <pplx/threadpool.h>

#include <mutex>

#include "common/http/tls.h"

namespace slotwarden::http {

void start_pool() {
  static std::once_flag once;
  std::call_once(once, [] {
    skip_system_roots();
    // First, so that at exit OpenSSL is torn down after the threads have been joined.
    OPENSSL_init_ssl(0, nullptr);
    crossplat::threadpool::initialize_with_threads(2);
  });
}

}  // namespace slotwarden::http
