// Berk-Jones levels: qbeta(critical_value, rank, n - rank + 1).
#pragma once

#include "band/band.h"

namespace riskbound {

// Both functions interpolate between a few exact quantiles, with a relative error of 1e-10.
// make_stored_beta_levels() stores every level; make_lazy_beta_levels() evaluates on demand.
Levels make_stored_beta_levels(Rank n, Ranks ranks, double critical_value);
Levels make_lazy_beta_levels(Rank n, Ranks ranks, double critical_value);

}  // namespace riskbound
