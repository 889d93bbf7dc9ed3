#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace riskbound {

// A sample size, a count, or a 1-based index in sorted order.
using Rank = std::int64_t;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double pi = 3.14159265358979323846;

// Converts `rank` to double. The conversion is exact, since ranks are far below 2^53.
inline constexpr double real(Rank rank) { return static_cast<double>(rank); }

// An inclusive range of ranks.
struct Ranks {
  Rank first = 1;
  Rank last = 1;

  Rank size() const { return last - first + 1; }
  bool operator==(const Ranks& other) const { return first == other.first && last == other.last; }
  // The smallest range that contains both this range and `other`.
  Ranks with(Ranks other) const {
    return {std::min(first, other.first), std::max(last, other.last)};
  }
  // The ranks of the same observations when a sample of size `n` is sorted in reverse order.
  Ranks mirrored(Rank n) const { return {n + 1 - last, n + 1 - first}; }
};

// The permitted direction of numerical error in a computed value.
enum class Side { lower, estimate, upper };

// The minimum and maximum possible loss.
struct Support {
  double support_min = -infinity;
  double support_max = infinity;
};

}  // namespace riskbound
