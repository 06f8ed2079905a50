#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace slotwarden {

// The one way to report a failure. Its text is for people and names the file, object or field involved.
// An outcome that callers expect, such as a vanished cgroup or an HTTP 404, is a return value instead.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// "cannot ACTION SUBJECT: " and the system's text for `code`.
Error system_error(std::string_view action, std::string_view subject, int code = errno);

}  // namespace slotwarden
