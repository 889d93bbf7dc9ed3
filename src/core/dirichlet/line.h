// Tail probabilities of Dirichlet averages by the trapezoid rule on a vertical line in the complex
// plane. It is fast when many losses contribute to the variance. It returns no result if its error
// bound is too large.
#pragma once

#include <optional>
#include <vector>

#include "dirichlet/summary.h"

namespace riskbound {

// In each function, `atoms` must end with `support_max` and satisfy AtomSummary::has_safe_range(),
// and `value` must lie within their range.

// Returns the probability that the average exceeds `value`, rounded up.
std::optional<double> compute_line_tail(const std::vector<Atom>& atoms, const AtomSummary& summary,
                                        double value);

// Returns a value whose tail probability was verified to be at most `tail`, and close to it.
std::optional<double> compute_line_quantile(const std::vector<Atom>& atoms,
                                            const AtomSummary& summary, double tail);

// Returns upper bounds on the tail probability at `value`: first for `shared`, then after adding
// each loss of `lower`, from last to first. The contour is chosen for `atoms`, so the bounds are
// tight for similar samples. Returns an empty vector if no contour is suitable.
std::vector<double> compute_line_upper_bounds(const std::vector<Atom>& atoms, double value,
                                              const std::vector<Atom>& shared,
                                              const std::vector<Atom>& lower);

}  // namespace riskbound
