#include "shim/hook/excerpt.h"

#include <nlohmann/json.hpp>

#include "tests/unit/shim/scratch.h"

namespace slotwarden::hook {
namespace {

TEST(Excerpt, ItKeepsTheNamedPartsWholeAndTheWayToThem) {
  const auto text = R"({"a":{"b":[1,-2,0.5,null,true,{"c":"d"}],"bb":2,"x":{"b":3}},"b":{"a":{"b":4}}})";
  EXPECT_EQ(excerpt(text, {"a/b/"}).dump(), R"({"a":{"b":[1,-2,0.5,null,true,{"c":"d"}]}})");
}

TEST(Excerpt, APathReachesIntoEachElementOfAList) {
  const auto text = R"({"m":[{"o":[{"s":0}],"s":1},{"s":2,"o":[]},[{"o":3}],4],"s":5})";
  EXPECT_EQ(excerpt(text, {"m/s/"}).dump(), R"({"m":[{"s":1},{"s":2},[{}],4]})");
}

TEST(Excerpt, OfTwoEqualKeysTheLastCounts) {
  EXPECT_EQ(excerpt(R"({"a":{"b":1},"a":{"c":2}})", {"a/"}).dump(), R"({"a":{"c":2}})");
}

TEST(Excerpt, OnlyWhatIsKeptMustBeShallow) {
  const auto nested = [](size_t lists) {
    return R"({"x":)" + std::string(lists, '[') + std::string(lists, ']') + '}';
  };
  EXPECT_EQ(excerpt(nested(32), {"x/"}).dump(), nested(32));
  EXPECT_THAT([&] { excerpt(nested(33), {"x/"}); }, fails_with("nested more than 32 deep"));
  EXPECT_EQ(excerpt(nested(100'000), {"a/"}).dump(), "{}");
}

TEST(Excerpt, WhatIsDroppedMustStillBeJson) {
  EXPECT_THAT([] { excerpt(R"({"x":[1,]})", {"a/"}); }, fails_with("line 1, column 9"));
  EXPECT_THAT([] { excerpt("{} {}", {"a/"}); }, fails_with("expected end of input"));
}

}  // namespace
}  // namespace slotwarden::hook
