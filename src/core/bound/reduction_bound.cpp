// Bounds that reduce to tests of a mean, and are therefore valid for any independent units.
#include <cmath>

#include "bound/bound_method.h"
#include "reduction/interval_mean.h"
#include "risk/estimate.h"

namespace riskbound {
namespace {

class MeanBound : public BoundMethod {
 public:
  MeanBound(const MeanTest& test, const BoundParameters& parameters)
      : test_(test), n_(parameters.n), delta_(parameters.delta) {}

  Ranks get_required_ranks() const override { return {1, n_ + 1}; }

  double compute_limit(const Sample& sample) const override {
    if (sample.support().support_max == infinity) return infinity;
    const std::optional<UnitStatistics> unit_statistics = compute_mean_statistics(sample);
    return unit_statistics ? std::min(sample.support().support_max,
                                      test_.compute_limit(*unit_statistics, delta_) +
                                          compute_rounding_error(*unit_statistics))
                           : -infinity;
  }

  double compute_p_value(const Sample& sample, double target) const override {
    if (sample.support().support_max == infinity) return 1;
    const std::optional<UnitStatistics> unit_statistics = compute_mean_statistics(sample);
    return unit_statistics
               ? test_.compute_p_value(*unit_statistics,
                                       target - compute_rounding_error(*unit_statistics), delta_)
               : 0;
  }

  std::optional<double> get_tolerance(const Sample& sample, double /*limit*/) const override {
    const std::optional<UnitStatistics> unit_statistics = compute_mean_statistics(sample);
    if (!unit_statistics) return 0;
    return rounding_multiplier * compute_rounding_error(*unit_statistics) +
           (unit_statistics->weights.empty()
                ? 0
                : weighted_tolerance * compute_normal_approximation(*unit_statistics).error);
  }

 private:
  // Tolerance in standard errors for a weighted limit, whose search is less precise.
  static constexpr double weighted_tolerance = 0.01;

  // Scales compute_rounding_error() to a few times 1e-9 of the magnitude of the losses.
  static constexpr double rounding_multiplier = 1e6;

  // A bound on the rounding error of a unit's mean: 16 epsilon times the magnitude of the values.
  static double compute_rounding_error(const UnitStatistics& unit_statistics) {
    const TestValues& test_values = unit_statistics.vertices.front();
    const double minimum = *std::min_element(test_values.values.begin(), test_values.values.end());
    return 16 * epsilon * std::max(std::abs(minimum), std::abs(test_values.support_max));
  }

  const MeanTest& test_;
  Rank n_;
  double delta_;
};

class QuantileBound : public BoundMethod {
 public:
  QuantileBound(Quantile risk, const MeanTest& test, const BoundParameters& parameters)
      : test_(test),
        level_(risk.level),
        delta_(parameters.delta),
        limit_(test, parameters.n, level_, parameters.delta, Side::upper) {}

  Ranks get_required_ranks() const override { return {limit_.rank(), limit_.rank()}; }
  double compute_limit(const Sample& sample) const override { return limit_(sample); }
  std::optional<double> get_tolerance(const Sample& /*sample*/, double /*limit*/) const override {
    return 0;
  }

  double compute_p_value(const Sample& sample, double target) const override {
    return compute_exceedance_p_value(test_, sample, level_, target, delta_);
  }

 private:
  const MeanTest& test_;
  double level_;
  double delta_;
  QuantileLimit limit_;
};

class IntervalBound : public BoundMethod {
 public:
  IntervalBound(Risk risk, const ReductionMethod& method, const BoundParameters& parameters)
      : risk_(std::move(risk)),
        method_(method),
        parameters_(parameters),
        limit_(make_limit_at(parameters.delta)) {}

  // A p-value below delta needs wider limits on the quantiles, so any rank may be read.
  Ranks get_required_ranks() const override {
    return parameters_.needs_p_value ? Ranks{0, parameters_.n + 1} : limit_.ranks();
  }

  double compute_limit(const Sample& sample) const override {
    return limit_.bracket_limit(sample, compute_estimate(risk_, sample.at_upper_endpoints())).high;
  }

  double compute_limit_to_compare(const Sample& sample, double cutoff) const override {
    const std::optional<bool> is_below = limit_.compare_limit(sample, cutoff);
    return !is_below ? compute_limit(sample) : *is_below ? cutoff : sample.support().support_max;
  }

  // The exact limit decreases as alpha increases. So for any alpha, it is at most `target` at
  // max(alpha, required_alpha), where required_alpha uses the quantile limits at that alpha.
  // Returns the smallest such maximum evaluated.
  double compute_p_value(const Sample& sample, double target) const override {
    const double initial_alpha = limit_.compute_required_alpha(sample, target);
    if (initial_alpha >= parameters_.delta) return initial_alpha;
    double p = parameters_.delta;
    for (double alpha = std::max(initial_alpha, min_p_value); alpha < p;) {
      const double required_alpha = make_limit_at(alpha).compute_required_alpha(sample, target);
      p = std::min(p, std::max(alpha, required_alpha));
      // Bisect on the log scale between `alpha`, which is too small, and `p`, which is valid.
      alpha = p > max_p_value_ratio * alpha ? std::sqrt(alpha * p) : p;
    }
    return p;
  }

  // The bracket is wider than the search tolerance only after `max_fixed_tolerance_splits`.
  std::optional<double> get_tolerance(const Sample& sample, double limit) const override {
    const double estimate = compute_estimate(risk_, sample.at_upper_endpoints());
    const double tolerance = get_search_tolerance(parameters_.delta) * std::abs(limit - estimate);
    return 2 * tolerance + std::max(tolerance, limit_.bracket_limit(sample, estimate).width()) +
           1e-9 * std::abs(limit);
  }

 private:
  // A p-value below delta may exceed the smallest valid one by up to this factor.
  static constexpr double max_p_value_ratio = 2;

  IntervalMeanLimit make_limit_at(double delta) const {
    const QuantileWeight weight = get_quantile_weight(risk_);
    return {*method_.test, parameters_.n, weight.from, weight.to, delta, method_.bounded};
  }

  Risk risk_;
  ReductionMethod method_;
  BoundParameters parameters_;
  IntervalMeanLimit limit_;
};

}  // namespace

BoundMethodPointer make_reduction_bound(const Risk& risk, const ReductionMethod& method,
                                        const BoundParameters& parameters) {
  const MeanTest& test = *method.test;
  if (std::holds_alternative<Mean>(risk)) return std::make_unique<MeanBound>(test, parameters);
  if (const auto* quantile = std::get_if<Quantile>(&risk)) {
    return std::make_unique<QuantileBound>(*quantile, test, parameters);
  }
  if (get_quantile_weight(risk).table)
    throw std::logic_error("This method cannot bound this risk.");
  return std::make_unique<IntervalBound>(risk, method, parameters);
}

}  // namespace riskbound
