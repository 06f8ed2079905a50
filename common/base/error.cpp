#include "common/base/error.h"

#include <system_error>

namespace slotwarden {

Error system_error(std::string_view action, std::string_view subject, int code) {
  return Error("cannot {} {}: {}", action, subject, std::generic_category().message(code));
}

}  // namespace slotwarden
