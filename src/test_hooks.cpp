// Glue that only the tests call.
#include "bound/error_rates.h"
#include "convert.h"
#include "numeric/search.h"
#include "reduction/quantile_search.h"

namespace {

// Gaffke's p-values, except that the first does not converge.
class FailingOnceTest : public riskbound::MeanTest {
  double compute_unweighted_limit(const riskbound::UnitStatistics& /*unit_statistics*/,
                                  double /*delta*/) const override {
    throw std::logic_error("A quantile search needs only p-values.");
  }

  double compute_unweighted_p_value(const riskbound::UnitStatistics& unit_statistics, double mean,
                                    double delta) const override {
    if (!std::exchange(has_failed_, true)) throw riskbound::ConvergenceError();
    return riskbound::gaffke_test().compute_p_value(unit_statistics, mean, delta);
  }

  mutable bool has_failed_ = false;
};

}  // namespace

// The limits on the `level` quantile of the first of the clustered `samples` at each of `deltas`,
// from one search whose first test does not converge. That limit is NA.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_failing_quantile_limits(const Rcpp::List& samples, double level,
                                                 std::vector<double> deltas) {
  const riskbound::SampleRecords records = glue::as_sample_records(samples).front();
  const riskbound::Sample sample(records, {1, records.unit_count()},
                                 glue::as_sample_metadata(samples));
  const FailingOnceTest test;
  riskbound::QuantileSearch search(test, {level}, riskbound::QuantileSearch::Precision::exact);
  std::transform(deltas.begin(), deltas.end(), deltas.begin(), [&](double delta) {
    return riskbound::try_converge([&] { return search.compute_limits(sample, delta).front(); })
        .value_or(NA_REAL);
  });
  return deltas;
}

// The calibrated error rates w(N) of the direct CVaR bound, for N = first, ..., last; the bound
// gives every other count rate 1. w(N) is the maximum of pbinom(failures, N, probabilities), and
// `rates` tabulates it unless there are too many counts. Requires beta^n <
// ErrorRates::get_target_alpha(n, delta).
// [[Rcpp::export(rng = false)]]
Rcpp::List core_error_rates(double n, double beta, double delta) {
  const riskbound::ErrorRates family(static_cast<riskbound::Rank>(n), beta, delta);
  const riskbound::ErrorRates::Alphas& calibrated = family.calibrated();
  std::vector<double> failures;
  std::vector<double> probabilities;
  for (const riskbound::ErrorRates::Match& match : calibrated.matches) {
    failures.push_back(riskbound::real(match.failures));
    probabilities.push_back(match.probability.p);
  }
  return Rcpp::List::create(Rcpp::Named("first") = riskbound::real(calibrated.first),
                            Rcpp::Named("last") = riskbound::real(family.counts().last),
                            Rcpp::Named("rates") = calibrated.tabulated,
                            Rcpp::Named("failures") = failures,
                            Rcpp::Named("probabilities") = probabilities);
}

// [[Rcpp::export(rng = false)]]
int core_set_observer_period(int milliseconds) {
  return riskbound::set_observer_period(milliseconds);
}
