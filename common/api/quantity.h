#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace slotwarden {

// A whole number of some unit. Amounts of different units do not mix.
template <class Unit>
struct Amount {
  int64_t value = 0;

  friend constexpr auto operator<=>(Amount, Amount) = default;
  friend constexpr Amount operator+(Amount a, Amount b) { return {a.value + b.value}; }
  friend constexpr Amount operator-(Amount a, Amount b) { return {a.value - b.value}; }
  friend constexpr Amount operator*(Amount a, int64_t n) { return {a.value * n}; }
  friend constexpr Amount operator/(Amount a, int64_t n) { return {a.value / n}; }
  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
  constexpr Amount& operator-=(Amount other) { return *this = *this - other; }
};

using Bytes = Amount<struct ByteUnit>;
using MilliCpu = Amount<struct MilliCpuUnit>;

inline constexpr Bytes kKiB{int64_t{1} << 10};
inline constexpr Bytes kMiB{int64_t{1} << 20};
inline constexpr Bytes kGiB{int64_t{1} << 30};
inline constexpr MilliCpu kCore{1000};

// Larger quantities are read as this one (1 PiB), so that sums over a pool cannot overflow.
inline constexpr int64_t kLargestQuantity = int64_t{1} << 50;

// Kubernetes quantities such as "700Mi", "1.5", "250m" or "1e3", rounded up as Kubernetes does.
// They throw on anything else, and on a negative quantity.
int64_t parse_count(std::string_view text);
Bytes parse_bytes(std::string_view text);
MilliCpu parse_cpus(std::string_view text);

// Exact, as a Kubernetes quantity: "700Mi", "2", "250m".
std::string to_string(Bytes bytes);
std::string to_string(MilliCpu cpus);

// For messages: "1.4Gi", "63.9Mi". Rounded down, so that what is free is never overstated.
std::string approximate(Bytes bytes);

// An absolute amount, or a percentage of a whole that is known later.
struct Portion {
  bool is_percent = false;
  int64_t value = 0;  // Thousandths of a percent, or else bytes, millicores or a count.

  int64_t of(int64_t whole) const;
  bool operator==(const Portion&) const = default;
};

// "50%", "12.5%", or a quantity. The second gives millicores.
Portion parse_portion(std::string_view text);
Portion parse_cpu_portion(std::string_view text);

}  // namespace slotwarden
