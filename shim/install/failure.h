#pragma once

#include <string>
#include <utility>

#include "common/base/error.h"

namespace slotwarden::install {

// An Error that has a Status::reason of its own. Any other is InstallFailed.
class Failure : public Error {
 public:
  template <class... Args>
  Failure(const char* reason, fmt::format_string<Args...> format, Args&&... args)
      : Error(format, std::forward<Args>(args)...), reason_(reason) {}

  const char* reason() const { return reason_; }

 private:
  const char* reason_;
};

inline constexpr const char* kUnknownRuntime = "UnknownRuntime";
inline constexpr const char* kRuntimeDown = "RuntimeDown";
inline constexpr const char* kRolledBack = "RolledBack";

}  // namespace slotwarden::install
