#include "common/kube/yaml.h"

#include <nlohmann/json.hpp>

#include "common/base/text.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

std::string as_json(const std::string& yaml) {
  return parse_yaml(yaml, "f").at(0).dump();
}

std::string manifest_error(const std::string& yaml) {
  return error_of([&] { parse_manifests(yaml, "f.yaml"); });
}

TEST(Yaml, TypesPlainScalarsAsKubectlDoesAndLeavesQuotedOnesAlone) {
  EXPECT_EQ(as_json("[1, -2, 0.5, 1e3, 0644, 0x1f, 1_000, true, no, ~, 700Mi, 1.2.3, nan, .]"),
            R"([1,-2,0.5,1000.0,420,31,1000,true,false,null,"700Mi","1.2.3","nan","."])");
  EXPECT_EQ(as_json(R"(["1", 'true', "null", "", !!str 5])"), R"(["1","true","null","","5"])");
  EXPECT_EQ(as_json("5: |\r\n  12\r\n  13\r\n"), R"({"5":"12\n13\n"})");
}

TEST(Yaml, ExpandsAliasesAndMergeKeys) {
  EXPECT_EQ(as_json("a: &a {p: 1, q: 2}\nb: {q: 3, <<: *a}\nc: *a"),
            R"({"a":{"p":1,"q":2},"b":{"p":1,"q":3},"c":{"p":1,"q":2}})");
}

TEST(Manifests, ComeFromSeveralDocumentsAndLists) {
  std::string kinds;
  for (const auto& object : parse_manifests("\xef\xbb\xbf# note\r\n---\r\nkind: A\r\n---\r\n\r\n---\r\n"
                                            "kind: List\r\nitems: [{kind: B}]\r\n---\r\n"
                                            R"({"kind": "PodList", "items": [{}]})",
                                            "f")) {
    kinds += text_member(object, "kind") + " ";
  }
  EXPECT_EQ(kinds, "A B Pod ");
}

TEST(Manifests, MistakesNameTheirPlace) {
  EXPECT_EQ(manifest_error("kind: A\n---\nname: x"),
            "f.yaml, document 2 is not a Kubernetes object: it has no kind");
  EXPECT_EQ(manifest_error("kind: A\nkind: B"), "f.yaml, line 2: \"kind\" is given twice");
  EXPECT_THAT(manifest_error("kind: List\nitems: [3]"), HasSubstr("document 1, item 1"));
  EXPECT_THAT(manifest_error("kind: A\n\tname: x"), HasSubstr("line 2"));
}

TEST(Manifests, ThatWouldNeverEndAreRefused) {
  EXPECT_THAT(manifest_error(","), HasSubstr("unexpected character"));
  EXPECT_THAT(manifest_error("&a [*a]"), HasSubstr("alias"));
  EXPECT_THAT(manifest_error(std::string(1000, '[')), HasSubstr("nested too deeply"));
  std::string bomb = "a0: &a0 " + std::string(10'000, 'x');
  for (int i = 1; i < 30; ++i) bomb += fmt::format("\na{0}: &a{0} [*a{1}, *a{1}]", i, i - 1);
  EXPECT_THAT(manifest_error(bomb), HasSubstr("aliases expand"));
}

TEST(ToYaml, ReadsLikeKubectls) {
  EXPECT_EQ(to_yaml(parse_lean(R"({"a":{"count":3,"memory":"700Mi","cpus":"2"},"b":["é",0.5],"c":[]})")),
            "a:\n  count: 3\n  cpus: \"2\"\n  memory: 700Mi\nb:\n  - é\n  - 0.5\nc: []\n");
}

TEST(ToYaml, KeepsEveryStringAndPrintsNoControlCharacter) {
  for (const std::string text : {"",
                                 "1",
                                 "1e3",
                                 "no",
                                 "null",
                                 "~",
                                 " a",
                                 "a ",
                                 "a: b",
                                 "a #b",
                                 "- a",
                                 "*a",
                                 "&a",
                                 "!a",
                                 "%a",
                                 "'",
                                 "\"",
                                 "a\nb",
                                 "\t",
                                 "\x1b[2J",
                                 "\x7f",
                                 "\u009b",
                                 "\u202e\u202c",
                                 "\u2028",
                                 "$(HOME); rm x",
                                 "[a]",
                                 "{",
                                 "---",
                                 "...",
                                 "? a",
                                 "a:",
                                 "\\",
                                 "\U0001F600\x01",
                                 "\uFEFFa"}) {
    nlohmann::json json = {{"k", text}, {text + "", nlohmann::json::array({text})}};
    std::string yaml = to_yaml(json);
    EXPECT_EQ(as_json(yaml), json.dump()) << yaml;
    std::ranges::replace(yaml, '\n', ' ');
    EXPECT_EQ(printable(yaml), yaml);
  }
}

TEST(LeanJson, DropsManagedFieldsAndSkippedCollectionsButNoLabel) {
  EXPECT_EQ(
      parse_lean(
          R"({"managedFields":[{"a":[1]}],"labels":{"managedFields":"x","env":"y"},"c":[{"env":[],"z":1}]})",
          {"env"})
          .dump(),
      R"({"c":[{"z":1}],"labels":{"env":"y","managedFields":"x"}})");
  EXPECT_TRUE(parse_lean("{\"a\":").is_null());
}

TEST(LeanJson, CutsOffEndlessNesting) {
  EXPECT_EQ(parse_lean(std::string(50'000, '[') + std::string(50'000, ']')).dump().size(), 2 * kDeepestJson);
}

TEST(LeanJson, ShowsTheItemsOfAListOneAtATime) {
  std::vector<std::string> items;
  auto position =
      visit_list(R"({"items":[{"items":[{}]},{"b":2}],"metadata":{"resourceVersion":"9","continue":"c"}})",
                 {}, [&](const nlohmann::json& item) { items.push_back(item.dump()); });
  EXPECT_THAT(items, ElementsAre(R"({"items":[{}]})", R"({"b":2})"));
  EXPECT_EQ(position->resource_version + position->continue_token, "9c");
  EXPECT_FALSE(visit_list("<html>", {}, nullptr));
}

}  // namespace
}  // namespace slotwarden::kube
