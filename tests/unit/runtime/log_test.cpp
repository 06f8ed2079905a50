#include "common/runtime/log.h"

#include <gmock/gmock.h>

#include <cmath>

#include "common/base/error.h"

namespace slotwarden::runtime {
namespace {

TEST(Log, WritesOneJsonLineWhateverTheText) {
  testing::internal::CaptureStderr();
  log_warning("held {}", {{"job", "a\"\n\x1b\xff"}, {"task", 7}, {"ok", true}, {"rate", NAN}});
  std::string line = testing::internal::GetCapturedStderr();
  EXPECT_THAT(line, testing::ContainsRegex(R"(^\{"time":"[-0-9]{10}T[:.0-9]{12}Z",)"));
  EXPECT_THAT(
      line,
      testing::EndsWith(
          R"("level":"warning","msg":"held {}","job":"a\"\n\u001b\ufffd","task":7,"ok":true,"rate":"nan"})"
          "\n"));
}

TEST(Log, LeavesOutWhatIsBelowItsLevel) {
  testing::internal::CaptureStderr();
  log_debug("hidden");
  set_log_level("debug");
  log_debug("shown");
  set_log_level("info");
  std::string lines = testing::internal::GetCapturedStderr();
  EXPECT_THAT(lines, testing::AllOf(testing::HasSubstr("shown"), testing::Not(testing::HasSubstr("hidden"))));
  EXPECT_THROW(set_log_level("loud"), Error);
}

}  // namespace
}  // namespace slotwarden::runtime
