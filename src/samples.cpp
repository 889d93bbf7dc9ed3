// Glue for estimates and limits of samples.
#include "bound/cdf_limits.h"
#include "convert.h"
#include "risk/estimate.h"

// Estimates, limits and p-values, as vectors ordered by sample and then by element of `specs`.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_analyse(const Rcpp::List& samples, const Rcpp::List& specs, int threads,
                        const Rcpp::Function& progress) {
  using riskbound::Limits;
  std::vector<Limits> results = riskbound::compute_limits(
      glue::as_sample_records(samples), glue::as_bound_specs(specs),
      glue::as_sample_metadata(samples), threads, glue::as_observer(progress));
  for (Limits& limits : results) {
    if (std::isnan(limits.estimate)) limits.estimate = NA_REAL;
  }
  return Rcpp::List::create(
      Rcpp::Named("estimate") = glue::column(results, &Limits::estimate),
      Rcpp::Named("lower") = glue::column(results, &Limits::lower),
      Rcpp::Named("upper") = glue::column(results, &Limits::upper),
      Rcpp::Named("p_value") = glue::column(results, &Limits::p_value),
      Rcpp::Named("exact") = glue::column<Rcpp::LogicalVector>(results, &Limits::exact));
}

// The empirical risk of each sample, or NA for an empty sample.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_estimates(const Rcpp::List& samples, const Rcpp::List& risk, int threads,
                                   const Rcpp::Function& progress) {
  const riskbound::Risk measure = glue::as_risk(risk);
  const riskbound::SampleMetadata metadata = glue::as_sample_metadata(samples);
  const std::vector<riskbound::SampleRecords> records = glue::as_sample_records(samples);
  std::vector<double> estimates(records.size(), NA_REAL);
  riskbound::run_tasks(
      records.size(), threads, glue::as_observer(progress), [&](std::size_t index) {
        if (records[index].unit_count() > 0)
          estimates[index] = riskbound::estimate_risk(measure, records[index], metadata);
      });
  return estimates;
}

// The empirical CDF of each sample: its distinct losses (upper endpoints, for bins) in ascending
// order, each with the cumulative proportion of the weight.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_steps(const Rcpp::List& samples) {
  struct Step {
    int sample;
    double loss;
    double cumulative_level;
  };
  std::vector<Step> steps;
  int sample = 0;
  for (const riskbound::SampleRecords& rows : glue::as_sample_records(samples)) {
    ++sample;
    if (!rows.units.is_iid()) {
      const riskbound::Clusters clusters(rows.upper_endpoint, rows.units);
      for (const riskbound::Atom& step : clusters.get_cdf_steps())
        steps.push_back({sample, step.value, step.count});
      continue;
    }
    const riskbound::Ranks all_ranks{1, rows.upper_endpoint.total()};
    double rank = 0;
    for (const riskbound::Atom& atom :
         riskbound::SortedSample(rows.upper_endpoint, all_ranks).atoms(all_ranks)) {
      steps.push_back({sample, atom.value, (rank += atom.count) / riskbound::real(all_ranks.last)});
    }
  }
  return Rcpp::List::create(
      Rcpp::Named("sample") = glue::column<Rcpp::IntegerVector>(steps, &Step::sample),
      Rcpp::Named("loss") = glue::column(steps, &Step::loss),
      Rcpp::Named("cdf") = glue::column(steps, &Step::cumulative_level));
}

// CDF limits at each losses[i], for the sample with 1-based index positions[i]. `positions` must be
// sorted in ascending order.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_cdf_limits(const Rcpp::List& samples, const Rcpp::List& bound_method,
                           const std::vector<int>& positions, const std::vector<double>& losses,
                           const Rcpp::Function& progress) {
  using riskbound::CdfLimits;
  const std::vector<riskbound::SampleRecords> rows = glue::as_sample_records(samples);
  const riskbound::LimitSpec limit = glue::as_limit_spec(bound_method);
  const riskbound::SampleMetadata metadata = glue::as_sample_metadata(samples);
  std::vector<CdfLimits> limits;
  glue::run_observed(progress, [&] {
    for (auto first = positions.begin(); first != positions.end();) {
      const auto end = std::upper_bound(first, positions.end(), *first);
      const auto start = losses.begin() + (first - positions.begin());
      const auto sample_limits = riskbound::compute_cdf_limits(rows.at(*first - 1), limit, metadata,
                                                               {start, start + (end - first)});
      limits.insert(limits.end(), sample_limits.begin(), sample_limits.end());
      first = end;
    }
  });
  return Rcpp::List::create(
      Rcpp::Named("lower") = glue::column(limits, &CdfLimits::lower),
      Rcpp::Named("upper") = glue::column(limits, &CdfLimits::upper),
      Rcpp::Named("upper_left_limit") = glue::column(limits, &CdfLimits::upper_left_limit));
}
