#include "common/api/time.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "common/base/error.h"
#include "common/base/text.h"

namespace slotwarden {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t milliseconds;
};

constexpr std::array<TimeUnit, 5> kTimeUnits{
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr double kCentury = 36'525.0 * 86'400'000;

}  // namespace

Time wall_clock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

Duration parse_duration(std::string_view text) {
  double total = 0;
  std::string_view rest = text;
  do {
    const std::string_view figures = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest.remove_prefix(figures.size());
    const std::string_view name = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(name.size());

    double number = 0;
    const auto [end, error] = std::from_chars(figures.begin(), figures.end(), number);
    const auto* unit = std::ranges::find(kTimeUnits, name, &TimeUnit::name);
    if (error != std::errc() || end != figures.end() || unit == kTimeUnits.end()) {
      throw Error("\"{}\" is not a duration such as 90s, 2h, 1h30m or 7d", printable(shortened(text, 64)));
    }
    total += number * static_cast<double>(unit->milliseconds);
  } while (!rest.empty());
  if (total > kCentury) throw Error("\"{}\" is longer than 100 years", shortened(text, 64));
  return Duration(std::llround(total));
}

std::string to_string(Duration duration) {
  std::string text;
  int64_t rest = duration.count();
  for (const TimeUnit& unit : kTimeUnits) {
    if (rest >= unit.milliseconds) text += fmt::format("{}{}", rest / unit.milliseconds, unit.name);
    rest %= unit.milliseconds;
  }
  return text.empty() ? "0s" : text;
}

std::string approximate(Duration duration) {
  const int64_t count = duration.count();
  if (count < 1000) return count < 100 ? "0s" : fmt::format("0.{}s", count / 100);
  size_t largest = 0;
  while (count < kTimeUnits.at(largest).milliseconds) ++largest;
  const int64_t step = std::max<int64_t>(1000, kTimeUnits.at(largest + 1).milliseconds);
  return to_string(Duration(count - count % step));
}

Time parse_time(std::string_view text) {
  const auto refuse = [&] {
    return Error("\"{}\" is not a time such as 2030-01-31T08:00:00Z", printable(shortened(text, 64)));
  };
  const std::string terminated(text);
  std::tm parts{};
  const char* rest = ::strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) throw refuse();
  int64_t milliseconds = 0;
  if (*rest == '.') {
    ++rest;
    for (int place = 100; *rest >= '0' && *rest <= '9'; place /= 10, ++rest) {
      milliseconds += int64_t{*rest - '0'} * place;
    }
  }
  rest = ::strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0') throw refuse();
  const int64_t offset = parts.tm_gmtoff;
  return Time(Duration((::timegm(&parts) - offset) * 1000 + milliseconds));
}

std::string to_string(Time time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

}  // namespace slotwarden
