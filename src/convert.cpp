#include "convert.h"

#include <stdexcept>
#include <string>

namespace glue {

using riskbound::Rank;
using Doubles = std::vector<double>;

namespace {

// Inverters by R statistic object, so that methods with the same custom statistic share a cache.
using Inverters = std::map<SEXP, riskbound::Inverter>;

riskbound::MethodSpec as_method(const Rcpp::List& bound_method, Inverters& inverters) {
  const std::string kind = bound_method["kind"];
  const auto make_band_method = [&] {
    SEXP statistic = bound_method["statistic"];
    const auto iterator = inverters.try_emplace(statistic, as_statistic(statistic)).first;
    return riskbound::BandMethod{iterator->second, bound_method["sides"]};
  };
  if (kind == "band") return make_band_method();
  if (kind == "order_statistic") return riskbound::OrderStatisticMethod{make_band_method()};
  if (kind == "reduction")
    return riskbound::ReductionMethod{as_test(bound_method["test"]), bound_method["bounded"]};
  if (kind == "grid")
    return riskbound::GridMethod{as_test(bound_method["test"]), bound_method["from"],
                                 bound_method["to"], bound_method["sides"]};
  const auto get_population_size = [&] {
    return static_cast<Rank>(Rf_asReal(bound_method["population_size"]));
  };
  if (kind == "hypergeometric") return riskbound::HypergeometricMethod{get_population_size()};
  if (kind == "tolerance")
    return riskbound::ToleranceMethod{bound_method["coverage"], std::nullopt};
  if (kind == "finite_tolerance")
    return riskbound::ToleranceMethod{bound_method["coverage"], get_population_size()};
  if (kind == "tangent") return riskbound::TangentMethod{};
  if (kind == "strata")
    return riskbound::StrataMethod{as_sum_construction(bound_method["construction"])};
  if (kind == "gaffke") return riskbound::GaffkeMethod{};
  if (kind == "count_conditional") return riskbound::CountConditionalMethod{};
  throw std::logic_error("Unknown kind of bound method: " + kind + ".");
}

riskbound::LimitSpec as_limit_spec(const Rcpp::List& bound_method, Inverters& inverters) {
  return {as_method(bound_method, inverters), bound_method["alpha"]};
}

}  // namespace

const riskbound::MeanTest* as_test(const std::string& name) {
  if (name == "betting") return &riskbound::betting_test();
  if (name == "gaffke") return &riskbound::gaffke_test();
  throw std::logic_error("Unknown test of a mean: " + name + ".");
}

riskbound::SumConstruction as_sum_construction(const std::string& name) {
  if (name == "bonferroni") return riskbound::SumConstruction::bonferroni;
  if (name == "betting") return riskbound::SumConstruction::betting;
  if (name == "binomial") return riskbound::SumConstruction::binomial;
  if (name == "joint") return riskbound::SumConstruction::joint;
  throw std::logic_error("Unknown construction for a sum of means: " + name + ".");
}

riskbound::Risk as_risk(const Rcpp::List& risk) {
  using riskbound::Dispersion;
  const std::string kind = risk["kind"];
  const double from = risk["from"];
  const double to = risk["to"];
  if (kind == "mean") return riskbound::Mean{};
  if (kind == "quantile") return riskbound::Quantile{from};
  if (kind == "cvar") return riskbound::TailMean{from};
  if (kind == "interval") return riskbound::IntervalMean{from, to};
  if (kind == "gini") return Dispersion{Dispersion::Index::gini};
  if (kind == "atkinson") return Dispersion{Dispersion::Index::atkinson, risk["epsilon"]};
  if (kind != "weighted") throw std::logic_error("Unknown kind of risk: " + kind + ".");
  const Rcpp::List table = risk["table"];
  return riskbound::WeightedMean{
      from, to,
      std::make_shared<riskbound::WeightTable>(riskbound::WeightTable{
          Rcpp::as<Doubles>(table["edges"]), Rcpp::as<Doubles>(table["coefficients"]),
          Rcpp::as<Doubles>(table["errors"])})};
}

riskbound::LimitSpec as_limit_spec(const Rcpp::List& bound_method) {
  Inverters inverters;
  return as_limit_spec(bound_method, inverters);
}

std::vector<riskbound::BoundSpec> as_bound_specs(const Rcpp::List& specs) {
  std::vector<riskbound::BoundSpec> result;
  Inverters inverters;
  std::map<SEXP, std::size_t> indices_by_risk;
  for (SEXP element : specs) {
    const Rcpp::List spec(element);
    SEXP lower = spec["lower"];
    SEXP target = spec["target"];
    result.push_back({as_risk(spec["risk"]), as_limit_spec(spec["upper"], inverters)});
    if (lower != R_NilValue) result.back().lower = as_limit_spec(lower, inverters);
    const Rcpp::List risk = spec["risk"];
    const auto [first, is_new] = indices_by_risk.try_emplace(risk, result.size() - 1);
    if (!is_new) result.back().estimate_index = first->second;
    if (risk.containsElementNamed("best")) result.back().lower_risk = as_risk(risk["best"]);
    if (target != R_NilValue) result.back().target = Rf_asReal(target);
    if (spec.containsElementNamed("cutoff")) result.back().cutoff = Rf_asReal(spec["cutoff"]);
  }
  return result;
}

std::vector<riskbound::SampleRecords> as_sample_records(const Rcpp::List& samples) {
  const Rcpp::List columns = samples["records"];
  // REAL_RO(), because writable access could make R copy a shared vector.
  const auto get_double_column = [&](const char* name, const double* fallback) {
    return columns.containsElementNamed(name) ? REAL_RO(columns[name]) : fallback;
  };
  const double* upper_endpoint = get_double_column("upper_endpoint", nullptr);
  const double* lower_endpoint = get_double_column("lower_endpoint", upper_endpoint);
  const double* bin_mean = get_double_column("bin_mean", upper_endpoint);
  const double* counts = get_double_column("count", nullptr);
  const double* weights = get_double_column("weight", nullptr);
  const auto get_integer_column = [&](const char* name) {
    return columns.containsElementNamed(name) ? INTEGER_RO(columns[name]) : nullptr;
  };
  const int* units = get_integer_column("unit");
  const int* strata = get_integer_column("stratum");
  const Rcpp::NumericVector unit_counts = samples["units"];
  std::vector<riskbound::SampleRecords> result;
  Rank offset = 0;
  for (const double record_count : Rcpp::as<Doubles>(samples["record_count"])) {
    const auto apply_offset = [&](auto* values) {
      return values != nullptr ? values + offset : nullptr;
    };
    const auto make_view = [&](const double* values) {
      return riskbound::SampleView{apply_offset(values), apply_offset(counts),
                                   static_cast<Rank>(record_count)};
    };
    const auto unit_count = static_cast<Rank>(unit_counts[static_cast<R_xlen_t>(result.size())]);
    result.push_back(
        {make_view(upper_endpoint),
         make_view(lower_endpoint),
         make_view(bin_mean),
         {apply_offset(units), unit_count, apply_offset(weights), apply_offset(strata)}});
    offset += static_cast<Rank>(record_count);
  }
  return result;
}

riskbound::SampleMetadata as_sample_metadata(const Rcpp::List& samples) {
  const Rcpp::NumericVector support = samples["support"];
  return {{support[0], support[1]}, samples["negated"], samples["data_dependent_bins"]};
}

std::shared_ptr<const riskbound::Statistic> as_statistic(const Rcpp::List& statistic) {
  const std::string kind = statistic["kind"];
  if (kind == "berk_jones") return riskbound::make_berk_jones(statistic["from"], statistic["to"]);
  if (kind == "kolmogorov_smirnov") return riskbound::make_kolmogorov_smirnov();
  if (kind == "custom") {
    const Rcpp::Function scores = statistic["scores"];
    return riskbound::make_custom_statistic(
        [scores](const Doubles& u, const Doubles& ranks, Rank n) {
          return Rcpp::as<Doubles>(scores(u, ranks, riskbound::real(n)));
        });
  }
  if (kind != "frozen") throw std::logic_error("Unknown kind of method: " + kind + ".");
  std::map<Rank, riskbound::Levels> levels_by_size;
  const Rcpp::List frozen = statistic["levels"];
  for (SEXP levels : frozen)
    levels_by_size.try_emplace(Rf_xlength(levels), 1, Rcpp::as<Doubles>(levels));
  return riskbound::make_frozen_statistic(std::move(levels_by_size));
}

riskbound::Observer as_observer(const Rcpp::Function& progress) {
  return [&progress](std::size_t done, std::size_t total) {
    // Not Rcpp::checkUserInterrupt(), which turns the error of setTimeLimit() into an interrupt.
    // Here either condition unwinds the C++ stack, which joins the threads, and then resumes in R.
    Rcpp::unwindProtect([] {
      R_CheckUserInterrupt();
      return R_NilValue;
    });
    progress(static_cast<double>(done), static_cast<double>(total));
  };
}

void run_observed(const Rcpp::Function& progress, const std::function<void()>& work) {
  riskbound::run_tasks(1, 1, as_observer(progress), [&](std::size_t /*task*/) { work(); });
}

}  // namespace glue
