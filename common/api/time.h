#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace slotwarden {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

Time wall_clock();

// "90s", "1h30m", "1.5h", "7d", "250ms". Throws on anything else, and past 100 years.
Duration parse_duration(std::string_view text);

// Exact, and readable by parse_duration: "1h30m".
std::string to_string(Duration duration);

// For messages, with at most two units: "3d4h", "5m12s", "0.4s".
std::string approximate(Duration duration);

// RFC 3339, as the API server writes it. `to_string` drops the fraction of a second.
Time parse_time(std::string_view text);
std::string to_string(Time time);

}  // namespace slotwarden
