#pragma once

#include <string>
#include <string_view>

#include "common/api/quantity.h"
#include "common/api/time.h"

// The values of flags. Each throws a UsageError that names the flag.
namespace slotwarden::cli {

Bytes memory_flag(std::string_view flag, const std::string& text);
MilliCpu cpus_flag(std::string_view flag, const std::string& text);
Duration duration_flag(std::string_view flag, const std::string& text);
Duration runtime_flag(std::string_view flag, const std::string& text);  // above zero

}  // namespace slotwarden::cli
