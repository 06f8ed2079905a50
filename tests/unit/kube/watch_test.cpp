#include "common/kube/watch.h"

#include <nlohmann/json.hpp>

#include "common/kube/frames.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

struct Thing {
  std::string text;
};

void from_json(const nlohmann::json& json, Thing& thing) {
  const nlohmann::json& metadata = json.at("metadata");
  if (metadata.at("name") == "bad") throw Error("spec.size: nonsense");
  thing.text = text_member(metadata, "name") + "@" + text_member(metadata, "resourceVersion");
}

std::string thing(const std::string& name, int version, const std::string& uid = "u") {
  return fmt::format(R"({{"metadata":{{"namespace":"ns","name":"{}","uid":"{}","resourceVersion":"{}"}}}})",
                     name, uid, version);
}

std::string event(const std::string& type, const std::string& object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

using Step = std::function<void(Call&)>;

Step page(const std::string& items, int version, const std::string& next = "") {
  return [=](Call& call) {
    call.reply(200, fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                                version, next, items));
  };
}

Step stream_and_end(const std::string& data) {
  return [=](Call& call) {
    if (!data.empty()) call.chunk(data);
    call.end_chunks();
  };
}

Step refusal(int status) {
  return [=](Call& call) { call.reply(status); };
}

// Plays `steps`, one for each request, and gives what the watch's owner saw and what the server was asked.
struct Played {
  explicit Played(const std::vector<Step>& steps) {
    Server server([&](Call& call) {
      call.request.number < steps.size() ? steps[call.request.number](call) : call.hang();
    });
    BlockingClient client(config_for(server), quick());
    Watch<Thing> watch(
        client.async(), {kPods},
        {.changed = [&](const Thing& changed) { seen.push_back(changed.text); },
         .deleted =
             [&](const ObjectId& id, const std::optional<Thing>& last) {
               seen.push_back("-" + (last ? last->text : id.name + "/" + id.uid));
             },
         .synced = [&] { seen.emplace_back("synced"); },
         .malformed = [&](const ObjectId& id,
                          const std::string& problem) { seen.push_back(id.name + ": " + problem); },
         .failed =
             [&](const Response& response) { seen.push_back(fmt::format("failed {}", response.status)); }});
    auto deadline = runtime::Clock::now() + kPatience;
    while (server.requests().size() <= steps.size() && runtime::Clock::now() < deadline) {
      client.loop().run_until([] { return false; }, 5ms);
    }
    for (const loopback::Seen& request : server.requests()) asked.push_back(summary(request.target));
  }

  static std::string summary(const std::string& target) {
    for (const std::string key : {"resourceVersion=", "continue="}) {
      size_t at = target.find(key);
      if (at != std::string::npos)
        return target.substr(at + key.size(), target.find('&', at) - at - key.size());
    }
    return "list";
  }

  std::vector<std::string> seen;
  std::vector<std::string> asked;
};

TEST(Watch, ListsInPagesThenResumesFromTheLastEventOrBookmark) {
  Played played({page(thing("a", 1), 5, "more"), page(thing("b", 2), 5),
                 stream_and_end(event("MODIFIED", thing("a", 6)) + event("DELETED", thing("b", 7))),
                 stream_and_end(event("BOOKMARK", thing("", 9)))});
  EXPECT_THAT(played.seen, ElementsAre("a@1", "b@2", "synced", "a@6", "-b@7"));
  EXPECT_THAT(played.asked, ElementsAre("list", "more", "5", "7", "9"));
}

TEST(Watch, ResumesAfterACutInTheMiddleOfAnEvent) {
  std::string second = event("ADDED", thing("b", 7));
  Played played({page("", 5),
                 [&](Call& call) { call.chunk(event("ADDED", thing("a", 6)) + second.substr(0, 30)); },
                 stream_and_end(second)});
  EXPECT_THAT(played.seen, ElementsAre("synced", "a@6", "failed 0", "b@7"));
  EXPECT_THAT(played.asked, ElementsAre("list", "5", "6", "7"));
}

TEST(Watch, ListsAgainAfterA410AndReportsOnlyWhatItMissed) {
  for (const Step& gone : {stream_and_end(event("ERROR", R"({"code":410})")), refusal(410)}) {
    Played played({page(thing("same", 1) + "," + thing("gone", 2) + "," + thing("reborn", 3), 5), gone,
                   page(thing("same", 1) + "," + thing("reborn", 8, "new"), 9)});
    EXPECT_THAT(played.seen, ElementsAre("same@1", "gone@2", "reborn@3", "synced", "-reborn/u", "reborn@8",
                                         "-gone/u", "synced"));
    EXPECT_THAT(played.asked, ElementsAre("list", "5", "list", "9"));
  }
}

TEST(Watch, StartsOverWhenAListExpiresBetweenPages) {
  Played played({page(thing("a", 1), 5, "more"), refusal(410), page(thing("b", 6), 7)});
  EXPECT_THAT(played.seen, ElementsAre("a@1", "b@6", "-a/u", "synced"));
}

TEST(Watch, KeepsItsPlaceThrough429sAnd500s) {
  Played played({refusal(429), page("", 5), refusal(429), stream_and_end(event("ERROR", R"({"code":500})"))});
  EXPECT_THAT(played.seen, ElementsAre("failed 429", "synced", "failed 429", "failed 500"));
  EXPECT_THAT(played.asked, ElementsAre("list", "list", "5", "5", "5"));
}

TEST(Watch, SkipsOnlyTheMalformedObject) {
  Played played({page(thing("bad", 1) + "," + thing("a", 2), 5),
                 stream_and_end(event("DELETED", thing("bad", 6)) + event("ADDED", thing("b", 7)))});
  EXPECT_THAT(played.seen, ElementsAre("bad: spec.size: nonsense", "a@2", "synced",
                                       "bad: spec.size: nonsense", "-bad/u", "b@7"));
}

TEST(Watch, ListsAgainAfterSomethingThatIsNotAnEvent) {
  EXPECT_THAT(Played({page("", 5), stream_and_end("<html>\n"), page("", 6)}).asked,
              ElementsAre("list", "5", "list", "6"));
}

TEST(Watch, OutlivesTheTimeoutOfOrdinaryRequestsWhileIdle) {
  Server server([](Call& call) {
    if (call.request.number == 0) return page("", 5)(call);
    call.chunk("\n");
    std::this_thread::sleep_for(2500ms);
    call.chunk(event("ADDED", thing("a", 6)));
    call.hang();
  });
  BlockingClient client(config_for(server), {.timeout = 2s});
  bool arrived = false;
  Watch<Thing> watch(client.async(), {kPods}, {.changed = [&](const Thing&) { arrived = true; }});
  EXPECT_TRUE(client.loop().run_until([&] { return arrived; }, kPatience));
  EXPECT_EQ(server.requests().size(), 2);
}

TEST(Frames, AreTheSameWhereverChunksEnd) {
  std::string_view stream = "one\n\ntwo\nthree\nrest";
  for (size_t size = 1; size <= stream.size(); ++size) {
    FrameSplitter splitter;
    std::string frames;
    for (size_t at = 0; at < stream.size(); at += size) {
      splitter.feed(stream.substr(at, size),
                    [&](std::string_view frame) { return !frames.append(frame).append("|").empty(); });
    }
    EXPECT_EQ(frames, "one|two|three|") << size;
  }
}

TEST(Frames, PastTheLimitAreRefused) {
  FrameSplitter splitter;
  EXPECT_TRUE(splitter.feed(std::string(FrameSplitter::kLargestFrame, 'x'), nullptr));
  EXPECT_FALSE(splitter.feed("x", nullptr));
}

}  // namespace
}  // namespace slotwarden::kube
