#include "common/http/threads.h"

#include <openssl/ssl.h>
#include <pplx/threadpool.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "common/http/tls.h"

namespace slotwarden::http {
namespace {

constexpr int kThreads = 2;

// Returns once every thread has finished what was queued before, or after a second.
void gather_threads() {
  struct Barrier {
    void arrive_and_wait() {
      std::unique_lock lock(mutex);
      ++present;
      arrival.notify_all();
      arrival.wait_for(lock, std::chrono::seconds(1), [&] { return present > kThreads; });
    }

    std::mutex mutex;
    std::condition_variable arrival;
    int present = 0;
  };
  const auto barrier = std::make_shared<Barrier>();
  for (int each = 0; each < kThreads; ++each)
    crossplat::threadpool::shared_instance().service().post([barrier] { barrier->arrive_and_wait(); });
  barrier->arrive_and_wait();
}

// At exit the library drops what is still queued. It may queue the last step of a cancelled exchange after
// reporting its end, so the threads are gathered twice.
void drain_threads() {
  gather_threads();
  gather_threads();
}

}  // namespace

void start_threads() {
  static std::once_flag once;
  std::call_once(once, [] {
    skip_system_roots();
    // First, so that at exit OpenSSL is torn down after the threads have been joined.
    OPENSSL_init_ssl(0, nullptr);
    crossplat::threadpool::initialize_with_threads(kThreads);
    std::atexit(drain_threads);
  });
}

}  // namespace slotwarden::http
