#include "common/api/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden {
namespace {

__extension__ using Wide = __int128;

constexpr std::array<std::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr int64_t kWholePercent = 100'000;

// digits * 10^tens * 1024^kibis
struct Scaled {
  Wide digits = 0;
  int tens = 0;
  int kibis = 0;
};

bool apply_suffix(std::string_view suffix, Scaled& number) {
  if (const auto* found = std::ranges::find(kBinarySuffixes, suffix); found != kBinarySuffixes.end()) {
    number.kibis = static_cast<int>(found - kBinarySuffixes.begin());
    return true;
  }
  if (suffix.size() == 1) {
    const size_t position = std::string_view("num\0kMGTPE", 10).find(suffix[0]);
    if (position == std::string_view::npos || suffix[0] == '\0') return false;
    number.tens += (static_cast<int>(position) - 3) * 3;
    return true;
  }
  if (suffix[0] != 'e' && suffix[0] != 'E') return false;
  suffix.remove_prefix(suffix.size() > 2 && suffix[1] == '+' && suffix[2] != '-' ? 2 : 1);
  int16_t exponent = 0;
  const auto [end, error] = std::from_chars(suffix.begin(), suffix.end(), exponent);
  number.tens += exponent;
  return error == std::errc() && end == suffix.end();
}

std::optional<Scaled> split_quantity(std::string_view text) {
  if (text.size() > 64) return std::nullopt;
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string_view figures = text.substr(0, text.find_first_not_of("0123456789."));
  const auto points = static_cast<size_t>(std::ranges::count(figures, '.'));
  if (points > 1 || figures.size() == points) return std::nullopt;

  Scaled number;
  bool fraction = false;
  for (const char c : figures) {
    if (c == '.') {
      fraction = true;
    } else if (number.digits < 1'000'000'000'000'000'000) {
      number.digits = number.digits * 10 + (c - '0');
      number.tens -= fraction ? 1 : 0;
    } else if (!fraction) {
      ++number.tens;  // Figures past the nineteenth count only for their place.
    }
  }
  if (!apply_suffix(text.substr(figures.size()), number)) return std::nullopt;
  return number;
}

// The quantity times 10^tens, rounded up.
int64_t parse_scaled(std::string_view text, int tens) {
  const auto number = split_quantity(text);
  if (!number) {
    throw Error("\"{}\" is not a quantity such as 2, 500m, 700Mi or 1.5Gi", printable(shortened(text, 64)));
  }
  Wide value = number->digits << (10 * number->kibis);
  tens += number->tens;
  for (; tens > 0 && value > 0 && value < kLargestQuantity; --tens) value *= 10;
  for (; tens < 0 && value > 1; ++tens) value = (value + 9) / 10;
  return static_cast<int64_t>(std::min<Wide>(value, kLargestQuantity));
}

Portion parse_portion_scaled(std::string_view text, int tens) {
  if (!text.ends_with('%')) return {.value = parse_scaled(text, tens)};
  const std::string_view figures = text.substr(0, text.size() - 1);
  if (figures.find_first_not_of("0123456789.") != std::string_view::npos ||
      parse_scaled(figures, 3) > kWholePercent) {
    throw Error("\"{}\" is not a percentage from 0% to 100%", printable(shortened(text, 64)));
  }
  return {.is_percent = true, .value = parse_scaled(figures, 3)};
}

}  // namespace

int64_t parse_count(std::string_view text) {
  return parse_scaled(text, 0);
}

Bytes parse_bytes(std::string_view text) {
  return {parse_scaled(text, 0)};
}

MilliCpu parse_cpus(std::string_view text) {
  return {parse_scaled(text, 3)};
}

Portion parse_portion(std::string_view text) {
  return parse_portion_scaled(text, 0);
}

Portion parse_cpu_portion(std::string_view text) {
  return parse_portion_scaled(text, 3);
}

int64_t Portion::of(int64_t whole) const {
  return is_percent ? static_cast<int64_t>(Wide{whole} * value / kWholePercent) : value;
}

std::string to_string(Bytes bytes) {
  size_t suffix = 0;
  int64_t value = bytes.value;
  for (; value != 0 && value % 1024 == 0; value /= 1024) ++suffix;
  if (suffix < 2 && value != 0 && bytes.value % 1'000'000 == 0) {
    const bool giga = bytes.value % 1'000'000'000 == 0;
    return fmt::format("{}{}", bytes.value / (giga ? 1'000'000'000 : 1'000'000), giga ? 'G' : 'M');
  }
  return fmt::format("{}{}", value, kBinarySuffixes.at(suffix));
}

std::string to_string(MilliCpu cpus) {
  return cpus.value % 1000 == 0 ? std::to_string(cpus.value / 1000) : fmt::format("{}m", cpus.value);
}

std::string approximate(Bytes bytes) {
  const Wide size = bytes.value < 0 ? -Wide{bytes.value} : Wide{bytes.value};
  size_t suffix = 0;
  while (size >> (10 * (suffix + 1)) != 0) ++suffix;
  // A size that someone typed, such as 1200Mi, reads best as it was typed.
  if (suffix == 3 && size < (kGiB * 10).value && bytes.value % (kMiB * 50).value == 0)
    return to_string(bytes);
  const auto tenths = static_cast<int64_t>(size * 10 >> (10 * suffix));
  const std::string fraction = tenths % 10 == 0 || tenths >= 1000 ? "" : fmt::format(".{}", tenths % 10);
  return fmt::format("{}{}{}{}", bytes.value < 0 ? "-" : "", tenths / 10, fraction,
                     kBinarySuffixes.at(suffix));
}

}  // namespace slotwarden
