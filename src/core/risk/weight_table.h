// Piecewise Chebyshev approximation of a user-defined weight function on quantile levels.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "numeric/types.h"

namespace riskbound {

// V(u), the total weight above level u, as one Chebyshev series per panel between consecutive
// `edges`. As in Boost, the first coefficient of a series is twice its constant term.
struct WeightTable {
  std::vector<double> edges;
  std::vector<double> coefficients;  // the same number for each panel
  std::vector<double> errors;        // an error bound for each panel
  bool mirrored = false;  // if true, the table describes the weight reflected by u -> 1 - u

  // Returns V(level), with the approximation error directed to `side`.
  double weight_above(double level, Side side) const;

  // Returns a height h such that h - slope * (u - left) >= V(u) for all u in [left, right]. 1 -
  // `left` and 1 - `right` must be exact in floating point, and `slope` non-negative.
  double compute_line_height(double left, double right, double slope) const;
};

struct TabulatedWeight {
  WeightTable table;
  double total = 0;
  std::vector<bool> weighted;  // for each panel, whether it has any weight
};

// Evaluates the user's function on runs of `run_size` ascending levels, one run for each panel.
using WeightFunction =
    std::function<std::vector<double>(const std::vector<double>& levels, int run_size)>;

// Tabulates `function`, which is the weight's density if `is_density` and otherwise its integral.
// It may be discontinuous only at the ascending `edges`. Returns nullopt if the approximation needs
// too many panels.
std::optional<TabulatedWeight> tabulate_weight(const WeightFunction& function, bool is_density,
                                               const std::vector<double>& edges);

}  // namespace riskbound
