#include <fmt/core.h>

#include "common/api/fields.h"
#include "common/api/meta.h"
#include "common/base/files.h"
#include "common/kube/cache.h"
#include "common/kube/events.h"
#include "tests/integration/kube/api_server.h"

namespace slotwarden::kube {
namespace {

struct ConfigMap {
  ObjectMeta meta;
  std::string value;
};

void from_json(const nlohmann::json& json, ConfigMap& map) {
  from_json(json.at("metadata"), map.meta);
  map.value = text_member(member(json, "data"), "key");
}

std::string config_map(const std::string& name, const std::string& value, const std::string& colour = "red") {
  return serialize({{"apiVersion", "v1"},
                    {"kind", "ConfigMap"},
                    {"metadata", {{"name", name}, {"labels", {{"colour", colour}}}}},
                    {"data", {{"key", value}}}});
}

TEST_F(ApiServer, TakesEveryKindOfWrite) {
  Target object{kConfigMaps, ns_, "one"};
  auto value_after = [&](Request request) { return client_.must(std::move(request)).as<ConfigMap>().value; };
  EXPECT_EQ(value_after(create({kConfigMaps, ns_}, config_map("one", "é"))), "é");
  EXPECT_TRUE(client_.send(create({kConfigMaps, ns_}, config_map("one", ""))).already_exists());
  std::string stale = serialize(fetch(object));
  EXPECT_EQ(value_after(update(object, config_map("one", "put"))), "put");
  EXPECT_TRUE(client_.send(update(object, stale)).conflict());
  EXPECT_EQ(value_after(merge_patch(object, R"({"data":{"key":"merge"}})")), "merge");
  EXPECT_EQ(value_after(strategic_patch(object, R"({"data":{"key":"strategic"}})")), "strategic");
  EXPECT_EQ(value_after(json_patch(object, R"([{"op":"add","path":"/data/key","value":"json"}])")), "json");
  EXPECT_EQ(value_after(apply(object, config_map("one", "apply"), "test")), "apply");
  EXPECT_TRUE(client_.send(remove(object, {.uid = "another"})).conflict());
  client_.must(remove(object));
  EXPECT_EQ(client_.send(get(object)).message, "configmaps \"one\" not found");
}

TEST_F(ApiServer, TakesStatusThroughItsSubresource) {
  client_.must(create({kResourceQuotas, ns_}, R"({"metadata":{"name":"q"}})"));
  client_.must(merge_patch({kResourceQuotas, ns_, "q", "status"}, R"({"status":{"used":{"pods":"3"}}})"));
  EXPECT_EQ(fetch({kResourceQuotas, ns_, "q"})["status"]["used"]["pods"], "3");
}

TEST_F(ApiServer, FillsACacheOfSeveralPagesAndKeepsItCurrent) {
  constexpr size_t kCount = 520;
  for (size_t i = 0; i < kCount; ++i)
    client_.async().send(create({kConfigMaps, ns_}, config_map(fmt::format("m{}", i), "old")));
  client_.must(create({kConfigMaps, ns_}, config_map("unselected", "", "blue")));
  ASSERT_TRUE(await([&] { return client_.async().pending() == 0; }));
  Cache<ConfigMap> cache(client_.async(), {kConfigMaps, ns_, "colour=red"});
  ASSERT_TRUE(await([&] { return cache.synced(); }));
  EXPECT_EQ(cache.objects().size(), kCount);

  std::string large(900'000, 'x');
  client_.must(remove({kConfigMaps, ns_, "m0"}));
  client_.must(update({kConfigMaps, ns_, "m1"}, config_map("m1", "", "blue")));
  client_.must(update({kConfigMaps, ns_, "m2"}, config_map("m2", large)));
  ASSERT_TRUE(await([&] { return cache.find(ns_, "m2")->value == large; }));
  EXPECT_EQ(cache.objects().size(), kCount - 2);
  EXPECT_EQ(
      client_.list<ConfigMap>({.resource = kConfigMaps, .ns = ns_, .fields = "metadata.name=m7"}).size(), 1);
}

TEST_F(ApiServer, AcceptsEventsAboutNamespacedAndClusterWideObjects) {
  EventRecorder recorder(client_.async(), {.component = "test", .host = "here"});
  recorder.record({"v1", "Pod", ns_, ns_, "uid"}, EventType::kWarning, "Held",
                  "a\x1b" + std::string(5000, 'x'));
  recorder.record({"v1", "Node", "", ns_, "uid"}, EventType::kNormal, "Fine", "ok");
  ASSERT_TRUE(await([&] { return client_.async().pending() == 0; }));
  std::vector<std::string> events;
  client_.for_each({.resource = kEvents, .fields = "involvedObject.name=" + ns_},
                   [&](const nlohmann::json& event) {
                     events.push_back(text_member(event, "reason") + " " +
                                      std::to_string(text_member(event, "message").size()));
                   });
  EXPECT_THAT(events, testing::UnorderedElementsAre("Held 1024", "Fine 2"));
}

TEST_F(ApiServer, AcceptsARotatedTokenFromTheSameClient) {
  constexpr Resource kAccounts{"v1", "serviceaccounts"};
  constexpr Resource kReviews{"authentication.k8s.io/v1", "selfsubjectreviews"};
  client_.must(create({kAccounts, ns_}, R"({"metadata":{"name":"robot"}})"));
  nlohmann::json issued = parse_lean(client_.must(create({kAccounts, ns_, "robot", "token"}, "{}")).body);
  std::string file = testing::TempDir() + ns_;
  replace_file(file, "expired", 0600);
  BlockingClient robot({.server = config_.server, .ca = config_.ca, .token_file = file});
  EXPECT_EQ(robot.send(create({kReviews}, "{}")).status, 401);
  replace_file(file, text_member(issued["status"], "token"), 0600);
  EXPECT_THAT(robot.send(create({kReviews}, "{}")).body, testing::HasSubstr(ns_ + ":robot"));
  std::remove(file.c_str());
}

TEST_F(ApiServer, ReportsAnExpiredPositionInsideASuccessfulWatch) {
  // The server's memory of a custom kind starts when that kind is first used, well after version 1.
  client_.must(list_page({kSlotJobs, ns_}, 1));
  Request request{.verb = Verb::kWatch,
                  .target = {kSlotJobs, ns_},
                  .query = {{"watch", "true"}, {"resourceVersion", "1"}}};
  std::string frames;
  std::optional<Response> end;
  auto stream = client_.async().stream(
      request, 60s, [&](std::string_view chunk) { frames += chunk; },
      [&](const Response& response) { end = response; });
  ASSERT_TRUE(await([&] { return end.has_value(); }));
  EXPECT_TRUE(end->ok());
  EXPECT_EQ(status_response(member(parse_lean(frames), "object")).status, 410);
}

TEST_F(ApiServer, IsRefusedUnderAWrongNameOrAuthority) {
  Config wrong_name = config_;
  wrong_name.tls_server_name = "other.test";
  Config wrong_authority = config_;
  wrong_authority.ca = "";
  auto failure = [&](const Config& config) {
    return BlockingClient(config, {.max_attempts = 1}).send(get({kNamespaces, "", ns_})).message;
  };
  EXPECT_THAT(failure(wrong_name), testing::HasSubstr("not for the name other.test"));
  EXPECT_THAT(failure(wrong_authority), testing::HasSubstr("not trusted"));
}

}  // namespace
}  // namespace slotwarden::kube
