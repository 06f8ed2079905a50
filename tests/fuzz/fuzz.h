#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "common/base/error.h"

namespace slotwarden::fuzz {

// Each target defines this. A crash, a sanitizer's report, an exception or a failed `require` is a finding.
void check(std::string_view input);

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "broken property: %s\n", property);
  std::abort();
}

// Nothing if `parse` refuses the input, which it may only do with an Error.
template <class Parser>
auto parsed(Parser parse, std::string_view input) -> std::optional<decltype(parse(input))> {
  try {
    return parse(input);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace slotwarden::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each program has one source file
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  slotwarden::fuzz::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
