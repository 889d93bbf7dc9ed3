// Tail probabilities of Dirichlet averages by a recurrence with non-negative terms, in quadratic
// time. vignette("direct") bounds its rounding error.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "dirichlet/summary.h"

namespace riskbound {

// Up to this many cells, evaluating a few tables is cheaper than either contour integral.
inline constexpr double max_recurrence_cells = 3000;

// Returns the number of cells in the recurrence table at `value`, including padding.
double count_table_cells(const std::vector<Atom>& atoms, double value);

// True if the rounding tolerance leaves too few significant digits in 1 - `tail`. Above 1 - 1e-10
// that is harmless, since no alpha distinguishes `tail` from 1.
inline bool is_too_near_one(double tail) { return tail > 1 - 1e-4 && tail < 1 - 1e-10; }

class Recurrence {
 public:
  // `atoms` must be ascending, end with `support_max`, and satisfy AtomSummary::has_safe_range().
  explicit Recurrence(const std::vector<Atom>& atoms);

  // Element k of the result is the probability that the Dirichlet average of the k largest losses
  // exceeds `value`, rounded up.
  const std::vector<double>& tails(double value);

  // Returns the smallest value found at which tails()[first + i] <= alphas[i] for every i that is
  // valid in both. Returns nullopt if the binding alpha is_too_near_one().
  std::optional<double> quantile(Rank first, const std::vector<double>& alphas);

 private:
  // Order of the Taylor series: high enough that a step of about one standard deviation often ends
  // within the search tolerance.
  static constexpr Rank max_order = 14;
  using Series = std::array<double, max_order + 1>;

  Series compute_taylor_series(Rank k, double value) const;
  double compute_taylor_step(Rank k, double value, double change) const;

  std::vector<double> values_;  // descending
  std::vector<double> tails_;
  std::vector<double> work_;
};

}  // namespace riskbound
