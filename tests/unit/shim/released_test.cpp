// The files that each release kept under /run/slotwarden, as saved by `hack/released capture`.
#include <nlohmann/json.hpp>

#include "shim/slot/codec.h"
#include "shim/slot/store.h"
#include "tests/unit/shim/scratch.h"

namespace slotwarden::slot {
namespace {

std::vector<std::string> saved_releases() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(SLOTWARDEN_SOURCE_DIR "/tests/upgrade/stored"))
    names.push_back(entry.path().filename());
  return names;
}

class ReleasedFiles : public ::testing::TestWithParam<std::string> {
 protected:
  ReleasedFiles() {
    std::filesystem::copy(SLOTWARDEN_SOURCE_DIR "/tests/upgrade/stored/" + GetParam() + "/node",
                          scratch_.path(), std::filesystem::copy_options::recursive);
  }

  size_t files_in(const std::string& folder) const {
    return static_cast<size_t>(std::distance(std::filesystem::directory_iterator(scratch_.path(folder)), {}));
  }

  // What was read from `file`, when written again, has each of the file's values. It may have more.
  void expect_whole(const std::string& file, const auto& value) const {
    const auto stored = nlohmann::json::parse(scratch_.read(file)).flatten();
    auto rewritten = nlohmann::json::parse(to_text(value)).flatten();
    for (const auto& item : stored.items())
      EXPECT_EQ(rewritten[item.key()].dump(), item.value().dump()) << file << ": " << item.key();
  }

  Scratch scratch_;
  Store store_{scratch_.path()};
};

TEST_P(ReleasedFiles, ThePolicyOpensWhole) {
  const auto policy = store_.policy().value();
  expect_whole("/policy.json", policy);
  EXPECT_EQ(policy.max_processes, 512);
  EXPECT_EQ(policy.max_runtime, std::chrono::hours(72));
}

TEST_P(ReleasedFiles, EverySlotOpensWholeWithItsEvidence) {
  const auto slots = store_.slot_records();
  ASSERT_EQ(slots.size(), files_in("/slots"));
  size_t with_evidence = 0;
  int64_t repairs = 0;
  for (const auto& slot : slots) {
    expect_whole("/slots/" + slot.id, slot);
    EXPECT_EQ(slot.pod.ns, "batch");
    if (!std::filesystem::exists(scratch_.path("/evidence/" + slot.id))) continue;
    expect_whole("/evidence/" + slot.id, store_.evidence(slot.id));
    repairs += store_.evidence(slot.id).repairs;
    ++with_evidence;
  }
  EXPECT_EQ(with_evidence, files_in("/evidence"));
  EXPECT_GT(repairs, 0);
}

TEST_P(ReleasedFiles, EveryPromiseOfMemoryOpensWhole) {
  const auto promises = store_.promises();
  ASSERT_EQ(promises.size(), files_in("/claims"));
  ASSERT_FALSE(promises.empty());
  for (const auto& promise : promises)
    expect_whole("/claims/" + promise.key + "@" + std::to_string(promise.limit.value), promise);
}

INSTANTIATE_TEST_SUITE_P(From, ReleasedFiles, ::testing::ValuesIn(saved_releases()),
                         [](const auto& release) { return release.param; });

}  // namespace
}  // namespace slotwarden::slot
