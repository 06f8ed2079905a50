#include <atomic>
#include <latch>
#include <nlohmann/json.hpp>

#include "common/kube/backoff.h"
#include "common/kube/events.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

Request create_pod() {
  return create({kPods, "ns"}, "{}");
}

TEST(Path, EscapesNamesAndSelectors) {
  EXPECT_EQ(request_path(get({kSlotJobs, "n s", "a?b#é", "status"})),
            "/apis/slotwarden.dev/v1alpha1/namespaces/n%20s/slotjobs/a%3Fb%23%C3%A9/status");
  EXPECT_EQ(request_path(list_page({kNodes, "", "a=b&c"}, 5, "x+y=")),
            "/api/v1/nodes?labelSelector=a%3Db%26c&limit=5&continue=x%2By%3D");
}

TEST(Client, SendsNothingForANameThatWouldAddressSomethingElse) {
  Server server(answer_ok);
  BlockingClient client(config_for(server), quick());
  for (const char* name : {"", ".", "..", "a/b", "a%2Fb"}) {
    EXPECT_EQ(client.send(remove({kPods, "ns", name})).status, 400) << name;
  }
  EXPECT_THAT(client.send(get({kPods, "..", "p"})).message, HasSubstr("not a valid namespace"));
  EXPECT_THAT(server.requests(), IsEmpty());
}

TEST(Client, GivesAFailureAsAValueWithTheServersWords) {
  Server server(
      [](Call& call) { call.reply(409, R"({"code":409,"reason":"AlreadyExists","message":"p exists"})"); });
  Response response = BlockingClient(config_for(server), quick()).send(create_pod());
  EXPECT_TRUE(response.already_exists());
  EXPECT_EQ(response.message, "p exists");
  EXPECT_FALSE(response.uncertain);
  EXPECT_EQ(server.requests().size(), 1);
}

TEST(Client, GivesUpAfterItsAttemptsAndReportsEach) {
  Server server([](Call& call) { call.reply(502, "bad gateway\n"); });
  std::vector<int> statuses;
  ClientOptions options = quick();
  options.observe = [&](const Request&, int status) { statuses.push_back(status); };
  EXPECT_EQ(BlockingClient(config_for(server), options).send(get_pod()).message,
            server.url() + " answered 502: bad gateway");
  EXPECT_THAT(statuses, ElementsAre(502, 502, 502));
}

TEST(Client, WaitsAsLongAsRetryAfterSays) {
  Server server(
      [](Call& call) { call.request.number == 0 ? call.reply(429, "", "Retry-After: 1") : call.reply(200); });
  auto start = runtime::Clock::now();
  EXPECT_TRUE(BlockingClient(config_for(server), quick()).send(get_pod()).ok());
  EXPECT_GE(runtime::Clock::now() - start, 1s);
}

TEST(Client, RepeatsAWriteWhoseConnectionDroppedAndSaysItMayHaveLanded) {
  Server server([](Call& call) {
    if (call.request.number > 0) call.reply(409);
  });
  Response response = BlockingClient(config_for(server), quick()).send(create_pod());
  EXPECT_EQ(response.status, 409);
  EXPECT_TRUE(response.uncertain);
  EXPECT_EQ(server.requests().at(1).body, "{}");
}

TEST(Client, GivesUpOnASilentServer) {
  Server server([](Call& call) { call.hang(); });
  EXPECT_THAT(BlockingClient(config_for(server), {.max_attempts = 1, .timeout = 1s}).send(get_pod()).message,
              HasSubstr("no answer for 1 s"));
}

TEST(Client, BoundsRequestsInFlightExceptUrgentOnes) {
  std::latch go(1);
  Server server([&](Call& call) {
    if (call.request.method == "POST") go.wait();
    call.reply(200);
  });
  BlockingClient client(config_for(server), {.max_in_flight = 3});
  for (int i = 0; i < 10; ++i) client.async().send(create_pod());
  Request urgent = get_pod();
  urgent.urgent = true;
  size_t gets = 0;
  do {
    EXPECT_TRUE(client.send(urgent).ok());
  } while (server.requests().size() - ++gets < 3);
  client.send(urgent);
  EXPECT_EQ(server.requests().size() - gets - 1, 3);
  go.count_down();
  EXPECT_TRUE(client.loop().run_until([&] { return client.async().pending() == 0; }, kPatience));
}

TEST(Client, WithholdsQueuedAndRepeatedWritesOnceTheGateCloses) {
  std::atomic<bool> leading = true;
  Server server([&](Call& call) {
    leading = false;
    call.reply(call.request.method == "GET" ? 200 : 500);
  });
  BlockingClient client(config_for(server),
                        {.max_in_flight = 1, .may_write = [&] { return leading.load(); }});
  Response repeated;
  client.async().send(create_pod(), [&](const Response& response) { repeated = response; });
  Response queued = client.send(create_pod());
  EXPECT_TRUE(repeated.withheld && repeated.uncertain);
  EXPECT_TRUE(queued.withheld && !queued.uncertain);
  EXPECT_EQ(server.requests().size(), 1);
  EXPECT_TRUE(client.send(get_pod()).ok());
}

TEST(Client, CallsNothingBackOnceDestroyed) {
  Server server(answer_ok);
  runtime::Loop loop;
  bool called = false;
  Client(loop, config_for(server)).send(get_pod(), [&](const Response&) { called = true; });
  EXPECT_FALSE(loop.run_until([&] { return called; }, 100ms));
}

TEST(Stream, DeliversAChunkAtOnceAndHangsUpWhenDropped) {
  std::latch hung_up(1);
  Server server([&](Call& call) {
    call.chunk("x");
    call.hang();
    hung_up.count_down();
  });
  BlockingClient client(config_for(server));
  std::string received;
  auto stream = client.async().stream(
      get_pod(), 600s, [&](std::string_view data) { received += data; },
      [](const Response&) { ADD_FAILURE(); });
  EXPECT_TRUE(client.loop().run_until([&] { return received == "x"; }, kPatience));
  stream.cancel();
  hung_up.wait();
}

TEST(Stream, StopsReadingWhileTheLoopIsBehindAndLosesNothing) {
  constexpr size_t kChunk = size_t{256} << 10;
  constexpr size_t kChunks = 128;
  Server server([&](Call& call) {
    for (size_t i = 0; i < kChunks; ++i) call.chunk(std::string(kChunk, 'x'));
    call.end_chunks();
  });
  BlockingClient client(config_for(server));
  size_t total = 0;
  size_t largest = 0;
  bool ended_well = false;
  auto receive = [&](std::string_view data) {
    if (total == 0) std::this_thread::sleep_for(500ms);
    total += data.size();
    largest = std::max(largest, data.size());
  };
  auto stream =
      client.async().stream(get_pod(), 600s, receive, [&](const Response& end) { ended_well = end.ok(); });
  EXPECT_TRUE(client.loop().run_until([&] { return ended_well; }, kPatience));
  EXPECT_EQ(total, kChunk * kChunks);
  EXPECT_LE(largest, 17 * kChunk);
}

TEST(Backoff, DoublesUpToItsLimitAndHonoursTheServer) {
  ClientOptions options;
  auto between = [](auto least, auto most) { return testing::AllOf(testing::Ge(least), testing::Le(most)); };
  EXPECT_THAT(backoff(options, 1, {}), between(50ms, 100ms));
  EXPECT_THAT(backoff(options, 4, {}), between(400ms, 800ms));
  EXPECT_THAT(backoff(options, 1000, {}), between(5s, 10s));
  EXPECT_EQ(backoff(options, 1, 7s), 7s);
  EXPECT_EQ(backoff(options, 1, 9999s), 60s);
}

TEST(Events, AreLimitedForEachSubjectAndOverall) {
  Server server(answer_ok);
  BlockingClient client(config_for(server));
  auto now = runtime::Clock::now();
  EventRecorder recorder(client.async(),
                         {.per_reason = {2, 60s}, .overall = {4, 1s}, .now = [&] { return now; }});
  auto record = [&](const std::string& names) {
    std::string sent;
    for (char name : names) {
      if (recorder.record({.ns = "ns", .name = {name}}, EventType::kWarning, "Held", "why")) sent += name;
    }
    return sent;
  };
  EXPECT_EQ(record("aaabcd"), "aabc");
  now += 1s;
  EXPECT_EQ(record("ade"), "d");
  now += 59s;
  EXPECT_EQ(record("aa"), "a");
  client.loop().run_until([&] { return client.async().pending() == 0; }, kPatience);
  EXPECT_EQ(server.requests().size(), 6);
}

}  // namespace
}  // namespace slotwarden::kube
