#include "shim/agent/folder_watch.h"

#include <gmock/gmock.h>

#include "tests/unit/agent/fake_node.h"

namespace slotwarden::agent {
namespace {

TEST(FolderWatch, TellsOfFilesThatComeAndGoButNotOfDrafts) {
  const FakeNode node;
  node.put("/slots/old", "");
  runtime::Loop loop;
  std::set<std::string> told;
  const FolderWatch watch(loop, node.path("/slots"), [&](const std::set<std::string>& names) {
    told.insert(names.begin(), names.end());
  });
  node.put("/slots/.draft", "");
  node.put("/slots/new", "");
  std::filesystem::remove(node.path("/slots/old"));
  loop.run_until([&] { return told.contains("old"); }, std::chrono::seconds(30));
  EXPECT_THAT(told, testing::ElementsAre("new", "old"));
}

TEST(FolderWatch, SaysSoInsteadOfEndingTheAgentWhenTheKernelRefuses) {
  const FakeNode node;
  runtime::Loop loop;
  EXPECT_FALSE(FolderWatch(loop, node.path("/missing"), nullptr).works());
}

}  // namespace
}  // namespace slotwarden::agent
