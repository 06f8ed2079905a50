#include "common/http/server.h"

#include <cpprest/http_listener.h>

#include <mutex>
#include <vector>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/http/threads.h"

namespace slotwarden::http {
namespace {

using web::http::http_request;

// The library ends the process over a failed task that nobody looked at, such as a reply to a client that
// left.
void ignore_outcome(const pplx::task<void>& task) {
  task.then([](const pplx::task<void>& ended) {
    try {
      ended.get();
    } catch (const std::exception&) {
      return;
    }
  });
}

void reply(const http_request& request, Page page) {
  ignore_outcome(request.reply(page.status, std::move(page.body), page.content_type));
}

web::uri listen_url(const std::string& listen) {
  std::string url = (listen.starts_with(':') ? "http://0.0.0.0" : "http://") + listen;
  if (!web::uri::validate(url) || web::uri(url).port() <= 0 || web::uri(url).port() > UINT16_MAX) {
    throw Error("cannot listen on \"{}\": give HOST:PORT or :PORT", printable(listen));
  }
  return url;
}

}  // namespace

struct Server::State {
  // On the library's threads.
  void accept(const http_request& request) {
    ignore_outcome(request.body().close());  // or the library would keep a body of any size
    if (request.method() != web::http::methods::GET) return reply(request, {405, "only GET is served\n"});
    std::lock_guard lock(mutex);
    if (closing || waiting.size() >= kMostWaiting) return reply(request, {503, "unavailable\n"});
    waiting.push_back(request);
    inbox.post([this] { answer_waiting(serve); });
  }

  void answer_waiting(const std::function<Page(const std::string&)>& answer) {
    std::unique_lock lock(mutex);
    auto requests = std::exchange(waiting, {});
    lock.unlock();
    for (const http_request& request : requests) reply(request, answer(request.relative_uri().path()));
  }

  static constexpr size_t kMostWaiting = 64;

  std::function<Page(const std::string&)> serve;
  runtime::Inbox inbox;
  web::http::experimental::listener::http_listener listener;
  std::mutex mutex;  // guards the rest
  std::vector<http_request> waiting;
  bool closing = false;
};

Server::Server(runtime::Loop& loop, const std::string& listen,
               std::function<Page(const std::string&)> serve) {
  start_threads();
  state_.reset(
      new State{.serve = std::move(serve), .inbox = runtime::Inbox(loop), .listener{listen_url(listen)}});
  state_->listener.support([state = state_.get()](const http_request& request) { state->accept(request); });
  try {
    state_->listener.open().get();
  } catch (const std::exception& failure) {
    throw Error("cannot listen on {}: {}", listen, failure.what());
  }
}

// Closing waits for every request's reply, and the loop will give no more.
Server::~Server() {
  {
    std::lock_guard lock(state_->mutex);
    state_->closing = true;
  }
  state_->answer_waiting([](const std::string&) { return Page{503, "unavailable\n"}; });
  state_->listener.close().wait();
}

}  // namespace slotwarden::http
