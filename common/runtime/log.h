#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

// Structured logging: one JSON object a line on standard error, from any thread.
//
//   log_info("task held", {{"job", job.name}, {"task", 7}});
//   {"time":"2025-01-02T03:04:05.678Z","level":"info","msg":"task held","job":"sweep","task":7}
//
// Keep the message constant and put what varies in fields. Any text is safe in either.
namespace slotwarden::runtime {

enum class LogLevel { kDebug, kInfo, kWarning, kError, kOff };

struct LogField {
  LogField(std::string_view name, std::string_view text) : key(name), value(text), is_text(true) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  LogField(std::string_view name, Number number)
      : key(name),
        value(fmt::format("{}", number)),
        is_text(value.ends_with("nan") || value.ends_with("inf")) {}

  std::string_view key;
  std::string value;
  bool is_text;
};
using LogFields = std::initializer_list<LogField>;

// "debug", "info" (the default), "warning", "error" or "off". Throws on any other name.
void set_log_level(std::string_view name);

void log(LogLevel level, std::string_view message, LogFields fields = {});
inline void log_debug(std::string_view message, LogFields fields = {}) {
  log(LogLevel::kDebug, message, fields);
}
inline void log_info(std::string_view message, LogFields fields = {}) {
  log(LogLevel::kInfo, message, fields);
}
inline void log_warning(std::string_view message, LogFields fields = {}) {
  log(LogLevel::kWarning, message, fields);
}
inline void log_error(std::string_view message, LogFields fields = {}) {
  log(LogLevel::kError, message, fields);
}

}  // namespace slotwarden::runtime
