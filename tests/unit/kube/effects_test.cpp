// The operator's writes, against a scripted server.
#include "operator/effects/outbox.h"
#include "operator/effects/requests.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

Request write_of(const std::string& body) {
  return merge_patch({kPods, "lab", "sweep"}, body);
}

// The bodies that a server gets from `fill` when it answers with these statuses in turn.
std::vector<std::string> bodies_sent(const std::vector<int>& statuses,
                                     const std::function<void(effects::Outbox&)>& fill) {
  const Server server([&](Call& call) { call.reply(statuses.at(call.request.number)); });
  runtime::Loop loop;
  Client client(loop, config_for(server), {.max_attempts = 1});
  effects::Outbox outbox(client, 4);
  fill(outbox);
  loop.run_until([&] { return server.requests().size() == statuses.size() && client.pending() == 0; },
                 kPatience);
  std::vector<std::string> bodies;
  for (const auto& request : server.requests()) bodies.push_back(request.body);
  return bodies;
}

TEST(Outbox, AWriteIsRepeatedUntilItLandsOrIsMootAndTheNextOfItsKeyWaits) {
  const auto three_in_a_row = [](effects::Outbox& outbox) {
    for (const char* body : {"1", "2", "3"}) outbox.append("key", write_of(body));
  };
  EXPECT_THAT(bodies_sent({500, 200, 404, 200}, three_in_a_row), ElementsAre("1", "1", "2", "3"));
}

TEST(Outbox, OnlyTheNewestReplacementFollowsAWriteInFlight) {
  const auto three_versions = [](effects::Outbox& outbox) {
    for (const char* body : {"1", "2", "3"}) outbox.replace("key", write_of(body));
  };
  EXPECT_THAT(bodies_sent({200, 200}, three_versions), ElementsAre("1", "3"));
}

TEST(StatusWrite, CarriesTheVersionThatItWasMadeFrom) {
  const effects::StoreStatus write{{.ns = "lab", .name = "sweep", .resource_version = "17"}};
  EXPECT_THAT(effects::request_for(write).body, HasSubstr(R"("resourceVersion":"17")"));
}

}  // namespace
}  // namespace slotwarden::kube
