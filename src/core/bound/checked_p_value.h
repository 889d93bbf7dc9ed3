// A p-value that agrees with its bound.
#pragma once

#include "bound/bound_method.h"

namespace riskbound {

struct HypothesisTest {
  double target;
  double delta;
  double bound;           // the method's upper limit at `delta`
  bool is_observed_loss;  // `bound` is one of the losses, so it has no rounding error
};

// Computes a p-value that is at most test.delta if and only if test.bound <= test.target. Throws
// std::logic_error if the method's p-value contradicts the bound by more than numerical error.
double compute_checked_p_value(const BoundMethod& bound_method, const Sample& sample,
                               const HypothesisTest& test);

}  // namespace riskbound
