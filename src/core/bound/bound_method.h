// The interface of a method that bounds one risk. An instance is constructed from the risk, the
// sample size and the error probability, never from losses. It can then be applied to any number of
// samples of that size, on any thread.
#pragma once

#include <memory>
#include <stdexcept>

#include "band/band_cache.h"
#include "reduction/quantile_grid.h"
#include "risk/risk.h"
#include "sample/sample.h"
#include "test/mean_sum.h"

namespace riskbound {

class BoundMethod {
 public:
  virtual ~BoundMethod() = default;

  // The ranks of the order statistics that the method may read. Rank 0 denotes support_min and rank
  // n + 1 denotes support_max.
  virtual Ranks get_required_ranks() const = 0;

  // The confidence limit. The true risk is above an upper limit, or below a lower limit, with
  // probability at most delta.
  virtual double compute_limit(const Sample& sample) const = 0;

  // An upper limit that need only be tight enough to compare with `cutoff`: it is at most `cutoff`
  // whenever compute_limit() is.
  virtual double compute_limit_to_compare(const Sample& sample, double /*cutoff*/) const {
    return compute_limit(sample);
  }

  // The p-value of the null hypothesis that the risk exceeds `target`, where target < support_max.
  // Requires an upper limit that was constructed with `needs_p_value`.
  virtual double compute_p_value(const Sample& /*sample*/, double /*target*/) const {
    throw std::logic_error("This limit has no p-value.");
  }

  // The maximum distance between `limit` and the target at which the p-value equals delta.
  // std::nullopt selects the default, which covers rounding error in the order statistics that the
  // method reads.
  virtual std::optional<double> get_tolerance(const Sample& /*sample*/, double /*limit*/) const {
    return std::nullopt;
  }

  // False if the method is calibrated by a conservative inequality, not an exact probability.
  virtual bool is_exact() const { return true; }
};

struct BoundParameters {
  Rank n;
  double delta;
  Side side = Side::upper;
  bool needs_p_value = false;  // whether compute_p_value() will be called
  Rank samples = 1;            // number of samples that will use the method
};

// A confidence band with 1 or 2 `sides`. If sides == 1, a lower limit is computed from the negated
// losses.
struct BandMethod {
  Inverter inverter;
  int sides;
};

struct OrderStatisticMethod {
  BandMethod band;  // constrains only the rank of one quantile
};

// A reduction to tests of a mean. Like GridMethod, it is valid for any independent units.
struct ReductionMethod {
  const MeanTest* test;
  bool bounded;  // whether the support is finite on the side of the limit
};

// A reduction to limits on the weighted sum of the strata's means.
struct StrataMethod {
  SumConstruction construction;
};

struct GaffkeMethod {};
struct CountConditionalMethod {};
struct TangentMethod {};

// Exact limits on a proportion or a quantile, for a sample drawn without replacement.
struct HypergeometricMethod {
  Rank population_size;
};

// A two-sided tolerance interval. Its two limits share one error probability.
struct ToleranceMethod {
  double coverage;
  std::optional<Rank> population_size;  // unset for i.i.d. losses
};

using MethodSpec = std::variant<BandMethod, StrataMethod, OrderStatisticMethod, GridMethod,
                                ReductionMethod, GaffkeMethod, CountConditionalMethod,
                                TangentMethod, HypergeometricMethod, ToleranceMethod>;
using BoundMethodPointer = std::unique_ptr<const BoundMethod>;

// The band of a BandMethod or an OrderStatisticMethod; null for any other `method`.
const BandMethod* get_band_method(const MethodSpec& method);

// Constructs the implementation of `method` for `risk`. Throws std::logic_error if `method` does
// not support `risk`.
BoundMethodPointer make_bound_method(const Risk& risk, const MethodSpec& method,
                                     const BoundParameters& parameters);

// Factories for make_bound_method(). The first six support either `parameters.side`; the others
// compute upper limits only.
BoundMethodPointer make_hypergeometric_bound(const Risk& risk, const HypergeometricMethod& method,
                                             const BoundParameters& parameters);
BoundMethodPointer make_tolerance_bound(const ToleranceMethod& method,
                                        const BoundParameters& parameters);
BoundMethodPointer make_band_bound(const QuantileWeight& weight, const BandMethod& method,
                                   const BoundParameters& parameters);
BoundMethodPointer make_order_statistic_bound(Quantile risk, const BandMethod& method,
                                              const BoundParameters& parameters);
BoundMethodPointer make_dispersion_bound(Dispersion risk, const BandMethod& method,
                                         const BoundParameters& parameters);
BoundMethodPointer make_grid_bound(const Risk& risk, const GridMethod& method,
                                   const BoundParameters& parameters);
BoundMethodPointer make_reduction_bound(const Risk& risk, const ReductionMethod& method,
                                        const BoundParameters& parameters);
BoundMethodPointer make_tangent_bound(const WeightedMean& risk, const BoundParameters& parameters);
BoundMethodPointer make_strata_bound(const Risk& risk, const StrataMethod& method,
                                     const BoundParameters& parameters);
BoundMethodPointer make_gaffke_bound(const BoundParameters& parameters);
BoundMethodPointer make_count_conditional_bound(TailMean risk, const BoundParameters& parameters);

// An upper bound on the p-value of make_tangent_bound() at `delta`, which calibrates no band. It is
// fast if `sample` has few distinct losses. Requires unbinned losses, sorted at every rank.
double bound_tangent_p_value(const WeightedMean& risk, double delta, const Sample& sample,
                             double target);

}  // namespace riskbound
