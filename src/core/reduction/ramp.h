// The functions of a loss whose means determine the mean of a range of quantiles.
#pragma once

#include <algorithm>

namespace riskbound {

// A non-decreasing transform of a loss x: max(x, floor) for x <= `cut`, and `cap` above it. A bound
// on a mean of quantiles reduces to bounds on the means of such transforms, where `floor` and `cap`
// stand for the quantiles at its two levels. Requires floor <= cut <= cap.
struct Ramp {
  double floor;
  double cut;
  double cap;

  double operator()(double x) const { return x > cut ? cap : std::max(x, floor); }
};

// The half-open interval of losses (low, high].
struct LossRange {
  double low;
  double high;
};

}  // namespace riskbound
