#include "cli/flags.h"

#include "cli/command.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

template <class Value>
Value parsed_flag(std::string_view flag, const std::string& text, Value (*parse)(std::string_view)) {
  try {
    return parse(text);
  } catch (const Error& error) {
    throw UsageError("{}: {}", flag, error.what());
  }
}

}  // namespace

Bytes memory_flag(std::string_view flag, const std::string& text) {
  Bytes memory = parsed_flag(flag, text, parse_bytes);
  if (memory < kMiB * 4) {
    throw UsageError("{}: {} is {}; write a size of at least 4Mi, such as 700Mi or 2Gi", flag, text,
                     counted(memory.value, "byte"));
  }
  return memory;
}

MilliCpu cpus_flag(std::string_view flag, const std::string& text) {
  MilliCpu cpus = parsed_flag(flag, text, parse_cpus);
  if (cpus.value == 0) throw UsageError("{}: it must be above zero", flag);
  return cpus;
}

Duration duration_flag(std::string_view flag, const std::string& text) {
  return text == "0" ? Duration() : parsed_flag(flag, text, parse_duration);
}

}  // namespace slotwarden::cli
