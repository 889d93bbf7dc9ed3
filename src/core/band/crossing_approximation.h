// Fast approximations to the crossing probability of Berk-Jones levels. They only guide the
// searches for ranks and a critical value; no guarantee depends on them.
#pragma once

#include "band/band.h"

namespace riskbound {

// The one-sided crossing probability, to about 10%, in constant time: the Ornstein-Uhlenbeck limit,
// damped at the extreme ranks.
double approximate_crossing_asymptotically(Rank n, Ranks ranks, double critical_value);

// The crossing probability to about 1e-9, in O(log(n)^2) time. For a truncated two-sided band it
// returns the sum of the two sides, ignoring the paths that cross both.
double approximate_crossing(const Band& band);

}  // namespace riskbound
