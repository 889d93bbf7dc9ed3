// Glue for the conservative approximations of a test of a mean, so that the tests can compare them
// with exact p-values.
#include "convert.h"
#include "reduction/exceedance_sweep.h"
#include "reduction/linear_pools.h"

// The p-value of the test that screens for Gaffke's.
// Each element of `vertices` has one value for each of `counts`, and then its support_max. `spread`
// holds the within-bin sum of squares and the maximum deviation.
// [[Rcpp::export(rng = false)]]
double core_screening_p_value(const Rcpp::List& vertices, const std::vector<double>& counts,
                              const std::vector<double>& spread, double mean) {
  riskbound::UnitStatistics unit_statistics{{}, counts, {spread.at(0), spread.at(1)}};
  for (const Rcpp::NumericVector vertex : vertices) {
    const double support_max = vertex.at(counts.size());
    unit_statistics.vertices.push_back({{vertex.begin(), vertex.end() - 1}, support_max});
  }
  return riskbound::gaffke_test().get_screening_test().compute_p_value(unit_statistics, mean, 1);
}

// The p-value for `mean` at `point`, of units with a support_max of 1 that are pooled for the
// domain from the origin to `opposite`. The columns of `units` are the weight, two slopes and the
// intercept.
// [[Rcpp::export(rng = false)]]
double core_pooled_p_value(const Rcpp::NumericMatrix& units, const std::vector<double>& opposite,
                           const std::vector<double>& point, double mean, const std::string& test,
                           double delta) {
  riskbound::LinearPools pools({0, 0}, {opposite.at(0), opposite.at(1)}, 1, delta);
  std::vector<riskbound::LinearUnit> pooled;
  const auto visit_units = [&](const auto& function) {
    for (int row = 0; row < units.nrow(); ++row)
      function({1, units.at(row, 0), {units.at(row, 1), units.at(row, 2)}, units.at(row, 3)});
  };
  pools.pool_units(visit_units, pooled);
  const riskbound::Parameters parameters{point.at(0), point.at(1)};
  riskbound::UnitStatistics unit_statistics{{{{}, 1, pools.compute_pivot(parameters)}}, {}};
  for (const riskbound::LinearUnit& unit : pooled) {
    unit_statistics.vertices.front().values.push_back(unit.evaluate(parameters));
    unit_statistics.counts.push_back(unit.count);
    unit_statistics.weights.push_back(unit.weight);
  }
  pools.set_spreads({parameters}, 1, unit_statistics);
  return glue::as_test(test)->compute_p_value(unit_statistics, mean, delta);
}

// The p-value of P(X > `loss`) >= `probability` from an ExceedanceSweep of the first of the
// clustered `samples`, and whether it is known to be conservative.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_swept_p_value(const Rcpp::List& samples, double loss, double probability,
                              const std::string& test) {
  const riskbound::SampleRecords records = glue::as_sample_records(samples).at(0);
  const riskbound::Clusters clusters(records.upper_endpoint, records.units);
  const riskbound::MajorizingStatistics statistics =
      riskbound::ExceedanceSweep(clusters).compute_statistics(loss, probability);
  return Rcpp::List::create(Rcpp::Named("p_value") = glue::as_test(test)->compute_p_value(
                                statistics.unit_statistics, 0, 1),
                            Rcpp::Named("is_conservative") = statistics.is_conservative);
}
