// Step quantile functions built from sorted losses and cumulative levels, and their weighted
// integrals.
#pragma once

#include "band/band.h"
#include "risk/risk.h"
#include "sample/sample.h"

namespace riskbound {

// A step function that equals the order statistic of each rank on (cumulative_level(rank - 1),
// cumulative_level(rank)]. Rank 0 denotes `support_min` and rank n + 1 `support_max`. It is a
// band's upper or lower confidence limit on the quantile function, or the empirical one.
class StepQuantileFunction {
 public:
  StepQuantileFunction(const Band& band, Side side) : band_(&band), n_(band.n), side_(side) {}
  explicit StepQuantileFunction(Rank n) : n_(n), side_(Side::estimate) {}

  // The weighted empirical quantile function, given the CDF at each distinct loss.
  // `cumulative_levels` must outlive this object.
  explicit StepQuantileFunction(const std::vector<double>& cumulative_levels)
      : cumulative_levels_(&cumulative_levels),
        n_(static_cast<Rank>(cumulative_levels.size())),
        side_(Side::estimate) {}

  Side side() const { return side_; }

  double cumulative_level(Rank rank) const {
    if (side_ == Side::upper) return rank > n_ ? 1 : band_->lower(rank);
    if (side_ == Side::lower) return rank >= n_ ? 1 : band_->upper(rank + 1);
    if (cumulative_levels_ != nullptr && rank > 0 && rank <= n_)
      return (*cumulative_levels_)[rank - 1];
    return real(rank) / real(n_);
  }

  // Returns the weight above cumulative_level(rank), which must lie in (weight.from, weight.to).
  double weight_above(const QuantileWeight& weight, Rank rank) const {
    if (side_ != Side::estimate || weight.table || cumulative_levels_ != nullptr) {
      return weight.above(cumulative_level(rank), side_);
    }
    // Computed in ranks, not levels, to preserve precision for a few rare losses in a very large
    // sample.
    return (weight.to * real(n_) - real(rank)) / (real(n_) * (weight.to - weight.from));
  }

  // Returns the range of ranks, within [0, n + 1], to which `weight` assigns weight.
  Ranks get_weighted_ranks(const QuantileWeight& weight) const;

 private:
  const Band* band_ = nullptr;
  const std::vector<double>* cumulative_levels_ = nullptr;
  Rank n_;
  Side side_;
};

// Integrates `quantile_function` against `weight`. It reads the losses for
// quantile_function.side(), and rounds in that direction.
double integrate(const QuantileWeight& weight, const StepQuantileFunction& quantile_function,
                 const Sample& sample);

}  // namespace riskbound
