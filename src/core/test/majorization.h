// Moving values apart while preserving their sum raises the upper tail of their Dirichlet average,
// provided the threshold is far enough above their mean. A pooled sample that majorizes the true
// one then bounds its tail, with an error that is quadratic in the pools' width. vignette("direct")
// has the proof, under "Pooling".
#pragma once

#include <optional>

#include "sample/sorted_sample.h"
#include "test/mean_test.h"

namespace riskbound {

// Returns true if no sample that `values` majorize has a larger probability that its Dirichlet
// average with `support_max` exceeds `threshold`.
bool is_tail_schur_convex(const SampleView& values, double support_max, double threshold);

// `count` values within [minimum, maximum], whose distances from `minimum` sum to at most `excess`.
// `excess` must include a relative allowance of 2 epsilon for rounding.
struct ValueGroup {
  double count = 0;
  double excess = 0;
  double minimum = infinity;
  double maximum = -infinity;
};

// Values, with their counts, that weakly majorize those of the groups that were added.
struct Majorant {
  std::vector<double> values;
  std::vector<double> counts;
  // The sum of squared deviations from the groups' means. It does not affect validity.
  double added_squares = 0;
  bool is_exact = true;  // true if only ties were merged

  // Appends the most dispersed values that `group` allows: all but one are at its endpoints.
  void add(const ValueGroup& group);

  SampleView view() const {
    return {values.data(), counts.data(), static_cast<Rank>(values.size())};
  }
};

// Returns a majorant of the finite `values`, from bins whose width is at most 2^-`precision_bits`
// times the sum of their standard deviation, with `support_max`, and their distance from the mean.
// Returns nullopt if the variance would underflow or overflow.
std::optional<Majorant> majorize_by_bins(const SampleView& values, double support_max,
                                         int precision_bits);

// Returns statistics without spread whose vertices majorize the units that `pooled` summarizes:
// half of each pool moves up by spread.maximum, and half down. Requires pooled.is_spread_two_sided,
// and no weights.
UnitStatistics majorize_pools(const UnitStatistics& pooled);

}  // namespace riskbound
