#include "shim/install/block.h"

#include <gtest/gtest.h>

#include "common/base/error.h"

namespace slotwarden::install {
namespace {

std::string with_crlf(std::string_view text) {
  std::string converted;
  for (const char c : text) converted += c == '\n' ? std::string("\r\n") : std::string(1, c);
  return converted;
}

TEST(Block, ComesOffWithoutATraceHoweverTheFileWasSaved) {
  for (const char* text :
       {"", "\n", "a = 1", "a = 1\n", "a = 1\n\n\n", "a = 1\r\n", "a = 1\r", "\xEF\xBB\xBF# é"}) {
    const std::string edited = with_block(text, "[ours]\n");
    EXPECT_TRUE(edited.starts_with(text));
    EXPECT_EQ(block_of(edited), "[ours]\n");
    EXPECT_EQ(without_block(edited), text);
  }
}

TEST(Block, IsReplacedWhereItStands) {
  const std::string edited = with_block("a = 1\n", "[old]\n") + "[later]\n";
  EXPECT_EQ(with_block(edited, "[new]\n"), with_block("a = 1\n", "[new]\n") + "[later]\n");
}

TEST(Block, DoesNotJoinTheLinesAroundIt) {
  EXPECT_EQ(without_block(with_block("a = 1", "[ours]\n") + "[later]\n"), "a = 1\n[later]\n");
}

TEST(Block, IsFoundAfterTheSiteConvertedOrTrimmedTheFile) {
  const std::string edited = with_block("a = 1\n", "[ours]\n");
  EXPECT_EQ(block_of(with_crlf(edited)), "[ours]\n");
  EXPECT_EQ(without_block(with_crlf(edited)), "a = 1\r\n");
  EXPECT_EQ(without_block(edited.substr(0, edited.size() - 1)), "a = 1\n");
}

TEST(Block, LeavesASitesLineThatTookThePlaceOfTheBlankOne) {
  std::string edited = with_block("a = 1\n", "[ours]\n");
  edited.replace(edited.find("\n\n"), 2, "\nb = 2\n");
  EXPECT_TRUE(without_block(edited).starts_with("a = 1\nb = 2"));
}

TEST(Block, WithOneCommentGoneOrTwiceOverIsRefused) {
  const std::string edited = with_block("", "[ours]\n");
  EXPECT_THROW(without_block(edited.substr(0, edited.find("# END"))), Error);
  EXPECT_THROW(without_block(edited.substr(edited.find("[ours]"))), Error);
  EXPECT_THROW(without_block(edited + edited), Error);
}

TEST(UnmarkedHandler, GoesWithItsSubtablesAndNothingElse) {
  EXPECT_EQ(without_handler_tables("[p.containerd.runtimes.'slotwarden']\n  a = [\n    1]\n"
                                   "  [p.containerd.runtimes.slotwarden.options]\n  b = 2\n"
                                   "# theirs\n[p.containerd.runtimes.slotwarden2]\nc = 3\n"),
            "# theirs\n[p.containerd.runtimes.slotwarden2]\nc = 3\n");
}

}  // namespace
}  // namespace slotwarden::install
