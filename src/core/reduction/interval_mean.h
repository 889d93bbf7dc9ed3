// Reduces the mean of the quantiles between two levels to a test of a mean: given the quantiles at
// those levels, it is an affine function of the mean of the losses clamped between them.
// vignette("direct") has the proof.
#pragma once

#include <optional>

#include "numeric/interval.h"
#include "reduction/quantile_limit.h"

namespace riskbound {

// Branch and bound stops within this fraction of the margin of error, or of the p-value.
inline constexpr double search_tolerance = 0.01;

// The same for a limit at the error rate `delta`. Its margin of error vanishes as `delta` nears
// 0.5, so above 0.2 the tolerance stays about that fraction of the margin of error at 0.2.
double get_search_tolerance(double delta);

// Smaller p-values are rounded up to this value.
inline constexpr double min_p_value = 1e-30;

// Fractions of delta for one endpoint of a quantile's confidence interval. The bound is maximised
// at an endpoint of the lower quantile's interval, which gets the major fraction, but well inside
// the upper quantile's, which gets the minor one. If the support is unbounded, the latter's upper
// endpoint alone keeps the bound finite, and gets the major fraction.
inline constexpr double major_alpha_fraction = 0.1;
inline constexpr double minor_alpha_fraction = 0.005;

// The fraction of delta that the quantiles' confidence intervals leave for the test of the mean.
double get_mean_alpha_fraction(double from, double to, bool bounded);

// An upper confidence limit on the mean of the quantiles from level `from` to level `to`. Requires
// 0 <= from < to <= 1, and from > 0 or to < 1.
class IntervalMeanLimit {
 public:
  // `bounded` is true if `support_max` is finite.
  IntervalMeanLimit(const MeanTest& test, Rank n, double from, double to, double delta,
                    bool bounded);

  // Returns the range of ranks, within [0, n + 1], that is read from an i.i.d. sample.
  Ranks ranks() const;

  // Returns an interval that contains the exact limit, so its upper endpoint is a valid one.
  // `estimate` only scales the search tolerance, through the margin of error.
  Interval bracket_limit(const Sample& sample, double estimate) const;

  // Returns whether the limit is at most `cutoff`, or nullopt if that needs bracket_limit(). The
  // test of the mean has `multiple` times its error rate, as in compute_required_alpha().
  std::optional<bool> compare_limit(const Sample& sample, double cutoff, int multiple = 1) const;

  // Returns an alpha at which the exact limit is at most `target`, provided the result is at least
  // delta. A smaller result is only an approximation, since the quantile intervals, which are fixed
  // at delta, would be wider.
  double compute_required_alpha(const Sample& sample, double target) const;

 private:
  struct QuantileInterval {
    QuantileLimit low;
    QuantileLimit high;
  };
  struct Box;
  class Search;
  class LimitSearch;

  const MeanTest& test_;
  double from_;
  double to_;
  double delta_;
  double mean_alpha_fraction_;
  // Confidence interval for the quantile at `from`; nullopt if from == 0.
  std::optional<QuantileInterval> lower_quantile_;
  // Confidence interval for the quantile at `to`; nullopt if to == 1.
  std::optional<QuantileInterval> upper_quantile_;
  Rank n_;
};

}  // namespace riskbound
