#include "common/api/quantity.h"
#include "tests/fuzz/fuzz.h"

void slotwarden::fuzz::check(std::string_view input) {
  if (const auto bytes = parsed(parse_bytes, input)) {
    require(bytes->value >= 0 && bytes->value <= kLargestQuantity, "memory is within bounds");
    require(parse_bytes(to_string(*bytes)) == *bytes, "memory is written exactly");
    require(parse_bytes(approximate(*bytes)) <= *bytes, "memory is never overstated");
  }
  if (const auto cpus = parsed(parse_cpus, input)) {
    require(parse_cpus(to_string(*cpus)) == *cpus, "CPU is written exactly");
  }
  for (const auto parse : {parse_portion, parse_cpu_portion}) {
    if (const auto portion = parsed(parse, input)) {
      require(portion->of(kLargestQuantity) >= 0, "a portion does not overflow");
    }
  }
}
