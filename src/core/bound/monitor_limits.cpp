#include "bound/monitor_limits.h"

#include "numeric/search.h"
#include "risk/estimate.h"

namespace riskbound {
namespace {

// A summary's fractional counts and merged weights have rounding errors. Reducing the error rate by
// this factor raises the critical log e-value by far more than they can change it.
constexpr double summary_alpha_factor = 0.999;

// The limit of `method` on `side`, or the end of the support if its search does not converge.
double compute_side_limit(const BoundSpec& spec, Side side, double alpha, const Sample& sample) {
  const bool is_upper = side == Side::upper;
  const BoundMethodPointer method = make_bound_method(
      is_upper ? spec.risk : spec.lower_risk.value_or(spec.risk),
      (is_upper ? spec.upper : spec.lower.value()).method, {sample.n(), alpha, side, false, 1});
  return try_converge([&] { return method->compute_limit(sample); })
      .value_or(is_upper ? sample.support().support_max : sample.support().support_min);
}

// A histogram with a column of means has merged records, whose edges depend on the losses.
Sample make_histogram_sample(const SampleRecords& records, SampleMetadata metadata) {
  if (records.bin_mean.values != records.upper_endpoint.values) metadata.data_dependent_bins = true;
  return {records, {1, records.unit_count()}, metadata};
}

double get_alpha_factor(const SampleRecords& records) {
  const bool may_have_merged_weights =
      records.units.weights != nullptr && records.upper_endpoint.counts != nullptr;
  return may_have_merged_weights ? summary_alpha_factor : 1;
}

// The upper limit on the mean of `sign` times the values, which are at most `support_max`.
double compute_summary_limit(const UnitMeans& units, double sign, double support_max,
                             double alpha) {
  if (support_max == infinity) return infinity;
  UnitStatistics statistics{{{units.values, support_max}}, units.counts, {}, units.weights};
  std::vector<double>& values = statistics.vertices.front().values;
  for (double& value : values) value *= sign;
  const double minimum = *std::min_element(values.begin(), values.end());
  if (minimum == -infinity) return -infinity;
  if (std::any_of(units.counts.begin(), units.counts.end(),
                  [](double count) { return count != std::floor(count); })) {
    alpha *= summary_alpha_factor;
  }
  const double rounding_error = 16 * epsilon * std::max(std::abs(minimum), std::abs(support_max));
  const double limit = try_converge([&] {
                         return betting_test().compute_limit(statistics, alpha);
                       }).value_or(support_max);
  return std::min(support_max, limit + rounding_error);
}

}  // namespace

double compute_lower_limit(const BoundSpec& spec, double alpha, const SampleRecords& records,
                           SampleMetadata metadata) {
  return compute_side_limit(spec, Side::lower, alpha * get_alpha_factor(records),
                            make_histogram_sample(records, metadata));
}

Limits compute_histogram_limits(const BoundSpec& spec, double alpha, const SampleRecords& records,
                                SampleMetadata metadata) {
  const Sample sample = make_histogram_sample(records, metadata);
  alpha *= get_alpha_factor(records);
  return {compute_estimate(spec.risk, sample),
          compute_side_limit(spec, Side::lower, alpha * spec.lower.value().delta, sample),
          compute_side_limit(spec, Side::upper, alpha * spec.upper.delta, sample)};
}

Limits compute_mean_limits(const BoundSpec& spec, double alpha, const UnitMeans& lower_means,
                           const UnitMeans& upper_means, Support support) {
  return {NAN,
          -compute_summary_limit(lower_means, -1, -support.support_min,
                                 alpha * spec.lower.value().delta),
          compute_summary_limit(upper_means, 1, support.support_max, alpha * spec.upper.delta)};
}

}  // namespace riskbound
