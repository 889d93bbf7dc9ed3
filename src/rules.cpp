// Glue for the losses of models that apply a threshold to scores.
#include "bound/fallback.h"
#include "bound/threshold_comparison.h"
#include "bound/threshold_screen.h"
#include "convert.h"
#include "numeric/search.h"
#include "sample/grid.h"
#include "sample/rank_sum.h"
#include "sample/set_losses.h"
#include "sample/sweep_counts.h"

namespace {

riskbound::SetLoss as_set_loss(const std::string& name) {
  using riskbound::SetLoss;
  const std::map<std::string, SetLoss> losses_by_name{{"balanced_error", SetLoss::balanced_error},
                                                      {"miscoverage", SetLoss::miscoverage},
                                                      {"hamming", SetLoss::hamming}};
  return losses_by_name.at(name);
}

riskbound::ScreeningTest as_screening_test(const Rcpp::List& test) {
  using riskbound::ImpliedMethod;
  const std::map<std::string, ImpliedMethod> methods_by_name{
      {"none", ImpliedMethod::none},
      {"reduction", ImpliedMethod::reduction},
      {"grid", ImpliedMethod::grid}};
  return {glue::as_risk(test["risk"]),
          Rf_asReal(test["target"]),
          Rf_asReal(test["support_max"]),
          Rf_asReal(test["alpha"]),
          Rf_asInteger(test["max_multiple"]),
          methods_by_name.at(Rcpp::as<std::string>(test["implied_method"])),
          Rf_asReal(test["bound_alpha"])};
}

Rcpp::List as_screening_columns(const std::vector<riskbound::ScreeningResult>& results) {
  using riskbound::ScreeningResult;
  return Rcpp::List::create(
      Rcpp::Named("passed_multiple") = glue::column(results, &ScreeningResult::passed_multiple),
      Rcpp::Named("failed_multiple") = glue::column(results, &ScreeningResult::failed_multiple),
      Rcpp::Named("min_bound") = glue::column(results, &ScreeningResult::min_bound));
}

riskbound::PerId as_per_id(const std::string& name) {
  using riskbound::PerId;
  const std::map<std::string, PerId> values_by_name{
      {"rows", PerId::rows}, {"mean", PerId::mean}, {"worst", PerId::worst}, {"best", PerId::best}};
  return values_by_name.at(name);
}

// These return the data of `values` from index `offset`, or null if `values` is NULL.
const double* get_doubles(SEXP values, riskbound::Rank offset = 0) {
  return values == R_NilValue ? nullptr : REAL_RO(values) + offset;
}

const int* get_integers(SEXP values, riskbound::Rank offset = 0) {
  return values == R_NilValue ? nullptr : INTEGER_RO(values) + offset;
}

// One sweep for each group; see as_core_sweep() in R/rule-sweep.R. They are views of its vectors.
std::vector<riskbound::LossSweep> as_loss_sweeps(const Rcpp::List& sweep) {
  using riskbound::Rank;
  const Rcpp::NumericVector row_counts = sweep["row_counts"];
  const Rcpp::NumericVector unit_counts = sweep["unit_counts"];
  const Rcpp::NumericVector event_offsets = sweep["event_offsets"];
  const Rcpp::NumericVector event_counts = sweep["event_counts"];
  const Rcpp::IntegerVector sample_counts = sweep["sample_counts"];
  std::vector<riskbound::LossSweep> groups;
  Rank row = 0;
  auto sample = event_counts.begin();
  for (R_xlen_t group = 0; group < row_counts.size(); ++group) {
    const auto event = static_cast<Rank>(event_offsets[group]);
    const auto next_sample = sample + sample_counts[group];
    groups.push_back(
        {static_cast<Rank>(row_counts[group]),
         get_doubles(sweep["initial_losses"], row),
         {get_integers(sweep["units"], row), static_cast<Rank>(unit_counts[group]),
          get_doubles(sweep["weights"], row)},
         as_per_id(Rcpp::as<std::string>(sweep["per_id"])),
         get_integers(sweep["event_rows"], event),
         get_doubles(sweep["event_losses"], event),
         {std::make_reverse_iterator(next_sample), std::make_reverse_iterator(sample)}});
    row += groups.back().row_count;
    sample = next_sample;
  }
  return groups;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List core_set_losses(const Rcpp::NumericMatrix& scores, const Rcpp::LogicalMatrix& truth,
                           const std::vector<double>& thresholds, const std::string& loss,
                           const Rcpp::Function& progress) {
  riskbound::SetLosses result;
  glue::run_observed(progress, [&] {
    result =
        riskbound::compute_set_losses({scores.begin(), truth.begin(), scores.nrow(), scores.ncol()},
                                      thresholds, as_set_loss(loss));
  });
  return Rcpp::List::create(Rcpp::Named("values") = result.values,
                            Rcpp::Named("counts") = result.counts,
                            Rcpp::Named("record_count") = result.record_counts);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> core_row_losses(const Rcpp::NumericMatrix& scores,
                                    const Rcpp::LogicalMatrix& truth, double threshold,
                                    const std::string& loss) {
  return riskbound::compute_row_losses(
      {scores.begin(), truth.begin(), scores.nrow(), scores.ncol()}, threshold, as_set_loss(loss));
}

// Counts the `scores` above each threshold in each category, as a column-major matrix of thresholds
// by categories. `scores` is a double vector; `categories` is NULL, integer or logical.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_count_above(SEXP scores, SEXP categories, int category_count,
                                     const std::vector<double>& thresholds,
                                     const Rcpp::Function& progress) {
  const riskbound::CategorizedScores data{REAL_RO(scores), get_integers(categories),
                                          Rf_xlength(scores), category_count};
  std::vector<double> counts;
  glue::run_observed(progress, [&] { counts = riskbound::count_above(data, thresholds); });
  return counts;
}

// As core_count_above(), summarised by find_threshold_runs().
// [[Rcpp::export(rng = false)]]
Rcpp::List core_count_runs(SEXP scores, SEXP categories, int category_count, int group_count,
                           const std::vector<double>& thresholds, const Rcpp::Function& progress) {
  const riskbound::ThresholdRuns runs = riskbound::find_threshold_runs(
      core_count_above(scores, categories, category_count, thresholds, progress),
      static_cast<riskbound::Rank>(thresholds.size()), group_count);
  return Rcpp::List::create(Rcpp::Named("group") = runs.groups, Rcpp::Named("first") = runs.firsts,
                            Rcpp::Named("threshold_count") = runs.threshold_counts,
                            Rcpp::Named("above") = runs.above, Rcpp::Named("counts") = runs.counts);
}

// Returns NULL if a group has more than `max_value_count` distinct losses.
// [[Rcpp::export(rng = false)]]
SEXP core_count_cluster_losses(const Rcpp::List& sweep, int max_value_count,
                               const Rcpp::Function& progress) {
  const std::vector<riskbound::LossSweep> groups = as_loss_sweeps(sweep);
  riskbound::SweepCounts result;
  bool is_counted = false;
  glue::run_observed(progress, [&] {
    is_counted = std::all_of(groups.begin(), groups.end(), [&](const riskbound::LossSweep& group) {
      return riskbound::count_cluster_losses(group, max_value_count, result);
    });
  });
  if (!is_counted) return R_NilValue;
  return Rcpp::List::create(Rcpp::Named("values") = result.values,
                            Rcpp::Named("counts") = result.counts,
                            Rcpp::Named("sizes") = result.sizes);
}

// Screens the samples of every group of `sweep`; see screen_candidates() in R/rule-screening.R.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_screen_sweep(const Rcpp::List& sweep, const Rcpp::List& test,
                             const Rcpp::Function& progress) {
  const riskbound::ScreeningTest screening_test = as_screening_test(test);
  const std::vector<riskbound::LossSweep> groups = as_loss_sweeps(sweep);
  std::vector<riskbound::ScreeningResult> results;
  riskbound::run_tasks(groups.size(), 1, glue::as_observer(progress), [&](std::size_t group) {
    const auto screened = riskbound::screen_sweep(groups[group], screening_test);
    results.insert(results.end(), screened.rbegin(), screened.rend());
  });
  return as_screening_columns(results);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List core_screen_samples(const Rcpp::List& samples, const Rcpp::List& test,
                               const Rcpp::Function& progress) {
  const riskbound::ScreeningTest screening_test = as_screening_test(test);
  const std::vector<riskbound::SampleRecords> records = glue::as_sample_records(samples);
  std::vector<riskbound::ScreeningResult> results(records.size());
  riskbound::run_tasks(records.size(), 1, glue::as_observer(progress), [&](std::size_t index) {
    results[index] = riskbound::screen_sample(records[index].upper_endpoint, screening_test);
  });
  return as_screening_columns(results);
}

// Returns an upper bound on the p-value of the tangent bound `spec` for each of `samples`, which
// must not be empty.
// [[Rcpp::export(rng = false)]]
std::vector<double> core_bound_tangent_p_values(const Rcpp::List& samples, const Rcpp::List& spec,
                                                double target, int threads,
                                                const Rcpp::Function& progress) {
  const std::vector<riskbound::SampleRecords> records = glue::as_sample_records(samples);
  const riskbound::SampleMetadata metadata = glue::as_sample_metadata(samples);
  const auto risk = std::get<riskbound::WeightedMean>(glue::as_risk(spec["risk"]));
  const double delta = glue::as_limit_spec(spec["upper"]).delta;
  std::vector<double> p_values(records.size());
  riskbound::run_tasks(
      records.size(), threads, glue::as_observer(progress), [&](std::size_t index) {
        const riskbound::Sample sample(records[index], {1, records[index].unit_count()}, metadata);
        p_values[index] = riskbound::try_converge([&] {
                            return riskbound::bound_tangent_p_value(risk, delta, sample, target);
                          }).value_or(1);
      });
  return p_values;
}

// Returns whether each of `samples` passes, or NA if it is infeasible.
// [[Rcpp::export(rng = false)]]
Rcpp::LogicalVector core_compare_with_target(const Rcpp::List& samples,
                                             const std::vector<int>& multiples,
                                             const Rcpp::List& spec, double target, int threads,
                                             const Rcpp::Function& progress) {
  using riskbound::TargetComparison;
  const std::vector<TargetComparison> results = riskbound::compare_with_target(
      glue::as_sample_records(samples), multiples,
      {glue::as_risk(spec["risk"]), glue::as_limit_spec(spec["upper"]), std::nullopt, target},
      glue::as_sample_metadata(samples), threads, glue::as_observer(progress));
  Rcpp::LogicalVector is_passed(results.size());
  std::transform(results.begin(), results.end(), is_passed.begin(), [](TargetComparison result) {
    if (result == TargetComparison::infeasible) return NA_LOGICAL;
    return static_cast<int>(result == TargetComparison::passed);
  });
  return is_passed;
}

// `search` is empty if `p_values` are final; see apply_fallback() in R/rule-testing.R.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_apply_fallback(const Rcpp::NumericVector& p_values,
                               const Rcpp::IntegerMatrix& sample_indices,
                               const std::vector<bool>& is_start, bool is_descending, double delta,
                               const Rcpp::List& search) {
  riskbound::SampleTests tests{p_values.begin()};
  if (search.size() > 0) {
    tests.failed_multiples = get_doubles(search["failed_multiples"]);
    tests.record_counts = get_doubles(search["record_counts"]);
    tests.max_record_count = Rf_asReal(search["max_record_count"]);
  }
  Rcpp::LogicalMatrix is_certified = Rcpp::no_init(sample_indices.nrow(), sample_indices.ncol());
  const riskbound::PendingTests pending =
      riskbound::apply_fallback({is_start, is_descending, delta}, tests, sample_indices.begin(),
                                sample_indices.ncol(), is_certified.begin());
  return Rcpp::List::create(Rcpp::Named("is_certified") = is_certified,
                            Rcpp::Named("samples") = pending.samples,
                            Rcpp::Named("multiples") = pending.multiples);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> core_rank_sum_z_scores(const std::vector<double>& scores,
                                           const std::vector<double>& outcomes, SEXP groups,
                                           int group_count) {
  return riskbound::compute_rank_sum_z_scores(scores, outcomes, get_integers(groups), group_count);
}
