// A p-value by inversion of a confidence limit that can be computed at any error rate.
#pragma once

#include <functional>

namespace riskbound {

// The smallest evaluated alpha with compute_limit_at(alpha) <= target, to within `max_resolution`
// in log(alpha), or 1 if there is none. The search starts at `delta`, so the p-value agrees with
// the limit at `delta`.
double search_p_value(const std::function<double(double)>& compute_limit_at, double target,
                      double delta, double max_resolution);

}  // namespace riskbound
