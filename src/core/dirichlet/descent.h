// Tail probabilities of Dirichlet averages by contour integration on the path of steepest descent.
// It applies to any sample, in time linear in the number of distinct losses.
#pragma once

#include <vector>

#include "dirichlet/cumulant.h"

namespace riskbound {

// Relative tolerance for a probability whose error has no formal bound. It is chosen by testing.
inline constexpr double probability_tolerance = 2e-10;

// Returns the probability that the Dirichlet average of `pool` and `lower_losses` exceeds `value`,
// rounded up.
double compute_descent_tail(AtomPool& pool, const std::vector<Atom>& lower_losses, double value);

// Returns a value at which compute_descent_tail() should be just below `tail`. The caller must
// verify that.
double compute_descent_quantile(AtomPool& pool, const std::vector<Atom>& lower_losses, double tail);

}  // namespace riskbound
