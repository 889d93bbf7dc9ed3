// Pools numbers that agree to about one part in 16, with constant-time insertion and removal.
#pragma once

#include <array>
#include <cmath>
#include <cstring>

#include "test/mean_test.h"

namespace riskbound {

// Each number in [-1, 1] belongs to the pool of the nearest double with `fraction_bits` bits after
// its leading one, which is that pool's centre. Magnitudes below 2^-`octave_count` have centre 0.
class ValuePools {
 public:
  // Adds `count` copies of `value`. A negative `count` removes copies that were added earlier.
  void add(double value, double count) {
    std::int64_t bits = 0;
    const double magnitude = std::abs(value);
    std::memcpy(&bits, &magnitude, sizeof bits);
    const std::int64_t key = (bits + (std::int64_t{1} << (shift - 1))) >> shift;
    const std::int64_t distance = std::max<std::int64_t>(0, key - zero_key);
    bits = distance > 0 ? key << shift : 0;
    Pool& pool = pools_[side_size + (value < 0 ? -distance : distance)];
    std::memcpy(&pool.centre, &bits, sizeof bits);
    pool.centre = std::copysign(pool.centre, value);
    const double offset = value - pool.centre;
    pool.count += count;
    pool.offset_sum += count * offset;
    pool.error += std::abs(count * offset) + std::abs(pool.offset_sum);
    squares_ += count * offset * offset;
    squares_error_ += std::abs(count * offset * offset) + std::abs(squares_);
    max_offset_ = std::max(max_offset_, std::abs(offset));
  }

  // Appends the mean, rounded up, and the count of each pool that is not empty.
  void append_to(std::vector<double>& means, std::vector<double>& counts) const {
    for (const Pool& pool : pools_) {
      if (pool.count == 0) continue;
      const double error = pool.error > 0 ? pool.error / pool.count + std::abs(pool.centre) : 0;
      const double mean = pool.centre + pool.offset_sum / pool.count + 4 * epsilon * error;
      means.push_back(std::min(mean, 1.));
      counts.push_back(pool.count);
    }
  }

  // The sum of squares about the centres is at least that about the means.
  WithinBinSpread get_spread() const {
    return {squares_ + 4 * epsilon * squares_error_, 2 * max_offset_};
  }

 private:
  static constexpr int fraction_bits = 3;
  static constexpr int octave_count = 20;
  static constexpr int shift = 52 - fraction_bits;
  static constexpr std::int64_t side_size = octave_count << fraction_bits;
  static constexpr std::int64_t zero_key = (1023 - octave_count) << fraction_bits;

  struct Pool {
    double centre = 0;
    double count = 0;
    double offset_sum = 0;
    double error = 0;  // bound on the rounding error of `offset_sum`, in units of epsilon
  };

  std::array<Pool, 2 * side_size + 1> pools_{};
  double squares_ = 0;
  double squares_error_ = 0;
  double max_offset_ = 0;
};

}  // namespace riskbound
