#include "common/kube/blocking.h"

#include <memory>

#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden::kube {

Response BlockingClient::send(Request request) {
  // Shared, because the loop can be stopped, or throw, before the answer comes.
  auto answer = std::make_shared<std::optional<Response>>();
  client_.send(std::move(request), [answer](const Response& response) { *answer = response; });
  loop_.run_until([&] { return answer->has_value(); });
  return std::move(*answer).value_or(Response{.message = "interrupted", .uncertain = true});
}

Response BlockingClient::must(Request request) {
  Response response = send(std::move(request));
  check(response);
  return response;
}

Response BlockingClient::for_each(const Selection& selection, const JsonVisitor& visit) {
  constexpr int kPageSize = 2000;
  for (std::string continue_token;;) {
    Response response = send(list_page(selection, kPageSize, continue_token));
    if (!response.ok()) return response;
    auto position = visit_list(response.body, selection.skip, visit);
    if (!position) return {.message = "the API server's answer is not a list"};
    if (position->continue_token.empty()) return response;
    continue_token = position->continue_token;
  }
}

void BlockingClient::check(const Response& response) {
  if (!response.ok()) throw Error("{}", printable(response.message));
}

}  // namespace slotwarden::kube
