// Given the larger class, the placement values of the smaller are i.i.d. with some mean y, and
// Gaffke's test applies at any level. The level used is alpha * max(1, exp(slope * (mean - y))) /
// C, whose expectation over the larger class is at most alpha if `slope` is small enough. How small
// depends on a variance, which has its own confidence bound.
#include <boost/math/tools/minima.hpp>
#include <map>

#include "dirichlet/average.h"
#include "numeric/branch_and_bound.h"
#include "numeric/distributions.h"
#include "numeric/interval.h"
#include "pair/auc_bound.h"

namespace riskbound {
namespace {

// The fraction of the error rate allocated to the bound on the variance.
constexpr double variance_alpha_fraction = 0.08;

// Relative tolerance, far larger than the rounding error of the variance and moment bounds.
constexpr double moment_bound_tolerance = 1e-7;

// The tolerance of the maximisation over y, times `slope`. It is about 0.3% of a margin of error.
constexpr double log_level_tolerance = 0.015;

// A computed T(y) is below exp(secant_log_tolerance) * T(y - secant_width_tolerance), by a wide
// margin.
constexpr double secant_log_tolerance = 1e-5;
constexpr double secant_width_tolerance = 1e-12;

// The iteration on the limit stops when a step gains less than this fraction of the margin of
// error.
constexpr double min_relative_gain = 0.003;

// P-values are resolved to this relative accuracy, down to `min_placement_p_value`.
constexpr double log_p_value_resolution = 0.01;
constexpr double min_placement_p_value = 1e-100;

// Returns C. Any value above 1 is valid; this one is nearly optimal for normal placement values
// with equal variances in the two classes.
double select_level_divisor(const Placements& placements, double alpha) {
  const double majority_variance_fraction =
      real(placements.minority_size) / real(placements.minority_size + placements.majority_size);
  const double tilt = (compute_upper_normal_quantile(std::min(alpha, 0.5)) + 0.8) *
                      std::sqrt(majority_variance_fraction);
  return std::exp(tilt * tilt / 2) + tilt / 2;
}

class PlacementBound : public AucBound {
 public:
  PlacementBound(const Placements& placements, double alpha)
      : average_(placements.minority, placements.minority.front().value, 1),
        has_slow_tails_(placements.minority.size() <= max_line_atoms),
        minority_size_(real(placements.minority_size)),
        majority_size_(real(placements.majority_size)),
        estimate_(placements.mean),
        majority_variance_(placements.majority_variance),
        alpha_(alpha),
        level_divisor_(select_level_divisor(placements, alpha)) {}

  double compute_limit() override { return compute_limit_at(alpha_); }

  double compute_p_value(double target) override {
    if (target <= estimate_) return 1;
    // The search starts at `alpha_` itself, so that the p-value agrees with the limit.
    const auto get_error_rate = [&](double log_ratio) { return alpha_ * std::exp(-log_ratio); };
    const Root root = find_largest_feasible(
        [&](double log_ratio) { return compute_limit_at(get_error_rate(log_ratio)) - target; },
        RootSearch::between(std::log(alpha_),
                            std::max(0., std::log(alpha_ / min_placement_p_value)))
            .starting_at(0)
            .with_slope((target - estimate_) / 8)
            .with_resolution(log_p_value_resolution));
    return root.feasible ? std::min(1., get_error_rate(root.at)) : 1;
  }

 private:
  // Each iterate is a valid limit on the same event, and narrows the range of the next one's mean.
  double compute_limit_at(double error_rate) {
    const double min_level = (1 - variance_alpha_fraction) * error_rate / level_divisor_;
    double limit = 1;
    while (limit > estimate_) {
      const double variance = bound_variance(limit, variance_alpha_fraction * error_rate);
      const double next = maximise_mean(min_level, find_slope(variance, limit));
      const bool has_converged = !(limit - next > min_relative_gain * (limit - estimate_));
      limit = std::min(limit, next);
      if (has_converged) break;
    }
    return std::max(limit, estimate_);
  }

  // Bounds the variance of the larger class's population placement values, except with probability
  // `error_rate`, if the kernel's mean is between the estimate and `max_mean`.
  double bound_variance(double max_mean, double error_rate) const {
    const double squares =
        majority_variance_ + std::pow(max_mean - estimate_, 2) + 4 * placement_tolerance;
    const double max_rate = majority_size_ / std::pow(std::max(max_mean, 1 - estimate_), 2);
    const auto compute_bound = [&](double log_rate) {
      const double rate = std::exp(log_rate);
      return (-max_rate * std::log1p(-rate / max_rate) * squares - std::log(error_rate)) /
             (rate * (1 - rate / (8 * minority_size_)));
    };
    // Every rate in the bracket gives a valid bound.
    const double log_high = std::log(std::min(0.999 * max_rate, 4 * minority_size_));
    const double bound =
        boost::math::tools::brent_find_minima(compute_bound, log_high - 20, log_high, 12).second;
    const double central_mean = std::clamp(0.5, estimate_, max_mean);
    return std::min(bound, central_mean * (1 - central_mean) + placement_tolerance) *
           (1 + moment_bound_tolerance);
  }

  // Returns a slope with E max(1, exp(slope * W)) <= C, for every average W of `majority_size_`
  // i.i.d. terms with mean 0, at most this `variance`, and at most this `maximum`.
  double find_slope(double variance, double maximum) const {
    const double standard_error = std::sqrt(variance / majority_size_);
    const auto compute_log_excess = [&](double slope) {
      const double rate = slope / majority_size_;
      const double term_mgf_minus_one =
          (maximum * maximum * std::expm1(-rate * variance / maximum) +
           variance * std::expm1(rate * maximum)) /
          (maximum * maximum + variance);
      const double expectation =
          std::exp(majority_size_ * std::log1p(term_mgf_minus_one)) + slope * standard_error / 2;
      return std::log(expectation / level_divisor_) + moment_bound_tolerance;
    };
    return find_largest_feasible(compute_log_excess,
                                 RootSearch::between(0, 2 * level_divisor_ / standard_error)
                                     .starting_at(1 / standard_error)
                                     .with_slope(standard_error)
                                     .with_tolerance(1e-5))
        .at;
  }

  // Bounds y + log(T(y) / min_level) / slope over the y with T(y) > min_level.
  double maximise_mean(double min_level, double slope) {
    const auto bound_mean = [&](Interval box) {
      const double tail = get_tail(box.low);
      if (tail <= min_level) return -infinity;
      const double reduction = std::min(1., bound_hazard(box) / slope) * box.width();
      return box.high - reduction + std::log(tail / min_level) / slope;
    };
    const auto split = [](Interval box) {
      if (!box.is_splittable()) return std::vector<Interval>();
      return std::vector<Interval>{{box.low, box.midpoint()}, {box.midpoint(), box.high}};
    };
    const auto get_stopping_value = [&](Interval box) {
      return bound_mean({box.low, box.low}) + log_level_tolerance / slope;
    };
    return bound_maximum(Interval{0, 1}, bound_mean, split, get_stopping_value) +
           placement_tolerance;
  }

  // A lower bound on -d log T / dy in `box`, where T is positive at box.low. T is log-concave, so
  // the secant over the adjacent lower interval is one. It saves most evaluations of T.
  double bound_hazard(Interval box) {
    if (!has_slow_tails_) return 0;
    const double log_ratio = std::log(get_tail(box.low - box.width()) / get_tail(box.low));
    return std::max(0., log_ratio - secant_log_tolerance) / (box.width() + secant_width_tolerance);
  }

  // T(`value`), the probability that the Dirichlet average is at least `value`, rounded up.
  double get_tail(double value) {
    const auto [entry, is_new] = tails_.try_emplace(value);
    if (is_new) entry->second = average_.tail(value - placement_tolerance);
    return entry->second;
  }

  DirichletAverage average_;
  std::map<double, double> tails_;
  bool has_slow_tails_;
  double minority_size_;
  double majority_size_;
  double estimate_;
  double majority_variance_;
  double alpha_;
  double level_divisor_;
};

}  // namespace

std::unique_ptr<AucBound> make_placement_bound(const Placements& placements, double alpha) {
  return std::make_unique<PlacementBound>(placements, alpha);
}

}  // namespace riskbound
