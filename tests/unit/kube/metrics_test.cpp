#include "common/http/client.h"
#include "common/metrics/endpoint.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

class MetricsEndpoint : public testing::Test {
 protected:
  http::Response fetch(const std::string& path, const std::string& method = "GET",
                       const std::string& body = "") {
    http::Client client(loop_, {.url = "http://" + address_});
    std::optional<http::Response> answer;
    auto exchange = client.send({.method = method, .target = path, .body = body},
                                [&](http::Response got) { answer = std::move(got); });
    loop_.run_until([&] { return answer.has_value(); }, kPatience);
    return answer.value();
  }

  runtime::Loop loop_;
  metrics::Registry registry_;
  bool ready_ = false;
  loopback::Port port_ = loopback::reserve_port();
  std::string address_ = fmt::format("127.0.0.1:{}", port_.number);
  metrics::Endpoint endpoint_{loop_, registry_, address_, [this] { return ready_; }};
};

TEST_F(MetricsEndpoint, AnswersProbes) {
  EXPECT_EQ(fetch("/healthz").status, 200);
  EXPECT_EQ(fetch("/readyz").status, 503);
  ready_ = true;
  EXPECT_EQ(fetch("/readyz?verbose").status, 200);
  EXPECT_EQ(fetch("/other").status, 404);
  EXPECT_EQ(fetch("/healthz", "POST", std::string(1 << 20, 'x')).status, 405);
}

TEST_F(MetricsEndpoint, ServesKeptSeriesAndThoseOfTheMoment) {
  registry_.counter("verdicts_total", "Verdicts.", {{"verdict", "Failed"}}).add();
  registry_.counter("verdicts_total", "Verdicts.", {{"verdict", "Failed"}}).add(2);
  registry_.histogram("cycle_seconds", "Cycles.", {1, 2}).observe(1.5);
  std::string group = "a\"b";
  registry_.on_scrape(
      [&](metrics::Registry& scrape) { scrape.gauge("use", "Use.", {{"group", group}}).set(4); });
  EXPECT_THAT(fetch("/metrics").body, testing::AllOf(HasSubstr("verdicts_total{verdict=\"Failed\"} 3\n"),
                                                     HasSubstr("cycle_seconds_bucket{le=\"2\"} 1\n"),
                                                     HasSubstr("use{group=\"a\\\"b\"} 4\n")));
  group = "c";
  EXPECT_THAT(fetch("/metrics").body, testing::AllOf(HasSubstr("group=\"c\""), Not(HasSubstr("group=\"a"))));
}

TEST_F(MetricsEndpoint, NamesAnAddressThatItCannotUse) {
  Server other(answer_ok);
  for (const std::string& address : {std::string("8080"), fmt::format("127.0.0.1:{}", other.port())}) {
    EXPECT_THAT(error_of([&] { metrics::Endpoint(loop_, registry_, address, nullptr); }),
                testing::AllOf(HasSubstr("cannot listen on"), HasSubstr(address)));
  }
}

}  // namespace
}  // namespace slotwarden::kube
