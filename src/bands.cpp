// Glue for bands and their crossing probabilities.
#include "convert.h"
#include "crossing/crossing.h"

using riskbound::Band;
using riskbound::Rank;
using riskbound::real;

// The probability that uniform order statistics cross the boundary `lower` or `upper`. `kernels` is
// a 1-based index into core_kernel_names(), or 0 for the widest SIMD kernels.
// [[Rcpp::export(rng = false)]]
double core_crossing(const Rcpp::NumericVector& lower, const Rcpp::NumericVector& upper,
                     const Rcpp::Function& progress, int kernels = 0) {
  const std::vector<riskbound::Kernels>& kernel_sets = riskbound::get_available_kernels();
  double result = 0;
  glue::run_observed(progress, [&] {
    result = riskbound::compute_crossing_probability(
        lower.size(), {lower.begin(), 1, lower.size()}, {upper.begin(), 1, upper.size()}, 0,
        kernels == 0 ? kernel_sets.back() : kernel_sets.at(kernels - 1));
  });
  return result;
}

// [[Rcpp::export(rng = false)]]
std::vector<std::string> core_kernel_names() {
  std::vector<std::string> names;
  for (const riskbound::Kernels& kernel_set : riskbound::get_available_kernels())
    names.emplace_back(kernel_set.name);
  return names;
}

// Calibrates the band of `statistic` at `delta`, and returns its levels at `ranks` (each from 0 to
// n + 1), or at 1, ..., n if `ranks` is NULL.
// [[Rcpp::export(rng = false)]]
Rcpp::List core_invert(const Rcpp::List& statistic, double n, double delta, int sides,
                       const Rcpp::Nullable<Rcpp::NumericVector>& ranks,
                       const Rcpp::Function& progress, int threads = 1) {
  const riskbound::Inverter inverter(glue::as_statistic(statistic));
  const bool use_all_ranks = ranks.isNull();
  const Rcpp::NumericVector requested =
      use_all_ranks ? Rcpp::NumericVector() : Rcpp::NumericVector(ranks.get());
  const Rank size = use_all_ranks ? static_cast<Rank>(n) : requested.size();
  Rcpp::NumericVector lower = Rcpp::no_init(size);
  Rcpp::NumericVector upper = Rcpp::no_init(sides == 2 ? size : 0);
  Band band;
  const riskbound::Observer observer = glue::as_observer(progress);
  riskbound::run_tasks(1, threads, observer, [&](std::size_t /*task*/) {
    band = inverter.invert(static_cast<Rank>(n), delta, sides);
  });
  constexpr Rank batch_size = 1 << 18;
  riskbound::run_tasks(
      (size + batch_size - 1) / batch_size, threads, observer, [&](std::size_t batch) {
        const Rank begin = static_cast<Rank>(batch) * batch_size;
        for (Rank index = begin; index < std::min(size, begin + batch_size); ++index) {
          const Rank rank = use_all_ranks ? index + 1 : static_cast<Rank>(requested.begin()[index]);
          lower.begin()[index] = band.lower(rank);
          if (sides == 2) upper.begin()[index] = band.upper(rank);
        }
      });
  const riskbound::Ranks constrained = band.lower.ranks();
  return Rcpp::List::create(
      Rcpp::Named("levels") = lower,
      Rcpp::Named("upper_levels") = sides == 2 ? static_cast<SEXP>(upper) : R_NilValue,
      Rcpp::Named("critical_value") = band.critical_value,
      Rcpp::Named("ranks") = Rcpp::NumericVector{real(constrained.first), real(constrained.last)},
      Rcpp::Named("crossing_probability") = band.crossing, Rcpp::Named("exact") = band.exact);
}

// Clears the shared band cache, and returns the number of bands removed.
// [[Rcpp::export(rng = false)]]
double core_clear_cache() { return static_cast<double>(riskbound::BandCache::shared().clear()); }
