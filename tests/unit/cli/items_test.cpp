#include "cli/objects/items.h"

#include <gmock/gmock.h>

#include "common/base/error.h"

namespace slotwarden::cli {
namespace {

using testing::ElementsAre;

auto is_refused_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

TEST(Items, AreTheSameHoweverTheListWasSaved) {
  for (std::string_view text :
       {"é a\n $(HOME); rm x \n", "é a\r\n $(HOME); rm x \r\n", "é a\r $(HOME); rm x ",
        "\xef\xbb\xbfé a\n\n \t\r\n\xef\xbb\xbf $(HOME); rm x \n\n"}) {
    EXPECT_THAT(parse_items(text, "f"), ElementsAre("é a", " $(HOME); rm x "));
  }
}

TEST(Items, InAnotherEncodingAreRefusedWithTheLine) {
  EXPECT_THAT([] { parse_items("a\r\n\r\ncaf\xe9\n", "f"); },
              is_refused_with("f, line 3: this is not UTF-8"));
  EXPECT_THAT([] { parse_items(std::string("a\0b\0", 4), "f"); }, is_refused_with("UTF-16"));
}

TEST(Items, PastALimitAreRefused) {
  std::string most;
  for (int i = 0; i < 100'000; ++i) most += "x\n";
  EXPECT_EQ(parse_items(most, "f").size(), 100'000);
  EXPECT_THAT([&] { parse_items(most + "x", "f"); }, is_refused_with("at most 100000 items"));
  EXPECT_THAT([] { parse_items(std::string(4097, 'x'), "f"); }, is_refused_with("at most 4096 characters"));
  EXPECT_THAT([] { parse_items("\n\n", "f"); }, is_refused_with("f has no items"));
}

TEST(Words, AreProtectedFromKubeletExceptForTheSlotsVariables) {
  EXPECT_EQ(protected_from_expansion("$x ${y} $(date) $$ $((1)) $"), "$x ${y} $$(date) $$$ $$((1)) $");
  EXPECT_EQ(protected_from_expansion("in/$(SLOT_TASK_ITEM)"), "in/$(SLOT_TASK_ITEM)");
}

}  // namespace
}  // namespace slotwarden::cli
