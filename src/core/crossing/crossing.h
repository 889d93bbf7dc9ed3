// The probability that uniform order statistics cross a lower or an upper boundary.
#pragma once

#include "crossing/kernels.h"
#include "numeric/types.h"

namespace riskbound {

// Non-decreasing levels for the ranks first, ..., first + size - 1.
struct Boundary {
  const double* levels = nullptr;
  Rank first = 1;
  Rank size = 0;
};

// P(U[i] < lower[i] or U[i] > upper[i] for some i), where U holds the order statistics of n
// uniforms. Mass that the recursion truncates counts as crossing, which adds less than 1e-10 *
// `scale` to the result. If `scale` is 0, a lower bound on the result is used. A `scale` below
// 1e-120 is raised to 1e-120.
double compute_crossing_probability(Rank n, Boundary lower, Boundary upper, double scale = 0,
                                    const Kernels& kernels = get_available_kernels().back());

}  // namespace riskbound
