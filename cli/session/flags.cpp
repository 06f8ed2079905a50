#include "cli/session/flags.h"

#include "cli/session/command.h"
#include "common/base/text.h"

namespace slotwarden::cli {
namespace {

template <class Value>
Value parsed_flag(std::string_view flag, const std::string& text, Value (*parse)(std::string_view),
                  std::string_view expected) {
  try {
    return parse(text);
  } catch (const Error&) {
    throw UsageError("{}: \"{}\" is not {}", flag, text, expected);
  }
}

}  // namespace

Bytes memory_flag(std::string_view flag, const std::string& text) {
  Bytes memory = parsed_flag(flag, text, parse_bytes, "a size such as 700Mi or 2Gi, with no B and no space");
  if (memory < kMiB * 4) {
    throw UsageError("{}: {} is {}; write a size of at least 4Mi, such as 700Mi or 2Gi", flag, text,
                     counted(memory.value, "byte"));
  }
  return memory;
}

MilliCpu cpus_flag(std::string_view flag, const std::string& text) {
  MilliCpu cpus = parsed_flag(flag, text, parse_cpus, "a number of cores such as 2, 0.5 or 250m");
  if (cpus.value == 0) throw UsageError("{}: it must be above zero", flag);
  return cpus;
}

Duration duration_flag(std::string_view flag, const std::string& text) {
  return text == "0" ? Duration()
                     : parsed_flag(flag, text, parse_duration, "a duration such as 90s, 2h, 1h30m or 7d");
}

Duration runtime_flag(std::string_view flag, const std::string& text) {
  Duration runtime = duration_flag(flag, text);
  if (runtime == Duration()) throw UsageError("{}: it must be above zero", flag);
  return runtime;
}

}  // namespace slotwarden::cli
