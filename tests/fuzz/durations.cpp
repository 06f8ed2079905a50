#include "common/api/time.h"
#include "tests/fuzz/fuzz.h"

void slotwarden::fuzz::check(std::string_view input) {
  if (const auto duration = parsed(parse_duration, input)) {
    require(duration->count() >= 0, "a duration is not negative");
    require(parse_duration(to_string(*duration)) == *duration, "a duration is written exactly");
    require(!approximate(*duration).empty(), "every duration can be shown");
  }
  if (const auto time = parsed(parse_time, input)) {
    require(!to_string(*time).empty(), "every time can be shown");
  }
}
