// Bins of constant relative width, from the representation of a double.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

namespace riskbound {

// Numbers the intervals that split each power of 2 into 2^`bits` parts. Requires `value` >= 0.
inline std::size_t get_logarithmic_bin(double value, int bits) {
  std::uint64_t representation = 0;
  std::memcpy(&representation, &value, sizeof value);
  return representation >> (std::numeric_limits<double>::digits - 1 - bits);
}

}  // namespace riskbound
