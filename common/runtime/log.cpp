#include "common/runtime/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden::runtime {
namespace {

constexpr size_t kLongestLogValue = 4096;

// In the order of LogLevel.
constexpr std::array<std::string_view, 5> kLevelNames = {"debug", "info", "warning", "error", "off"};
constexpr std::array kSpdlogLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                      spdlog::level::err, spdlog::level::off};

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("slotwarden", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

// Only ASCII comes out, so no control character reaches a terminal that shows the log.
std::string json_string(std::string_view text) {
  return nlohmann::json(shortened(text, kLongestLogValue))
      .dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void set_log_level(std::string_view name) {
  const auto* found = std::ranges::find(kLevelNames, name);
  if (found == kLevelNames.end()) {
    throw Error("unknown log level \"{}\": use debug, info, warning, error or off", printable(name));
  }
  logger().set_level(kSpdlogLevels.at(found - kLevelNames.begin()));
}

void log(LogLevel level, std::string_view message, LogFields fields) {
  auto spdlog_level = kSpdlogLevels.at(static_cast<size_t>(level));
  if (!logger().should_log(spdlog_level)) return;
  std::string line = "\"msg\":" + json_string(message);
  for (const LogField& field : fields) {
    line +=
        fmt::format(",{}:{}", json_string(field.key), field.is_text ? json_string(field.value) : field.value);
  }
  logger().log(spdlog_level, spdlog::string_view_t(line));
}

}  // namespace slotwarden::runtime
