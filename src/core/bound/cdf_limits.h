// Simultaneous confidence limits on the cumulative distribution function (CDF).
#pragma once

#include "bound/analysis.h"

namespace riskbound {

// Limits on P(X <= loss). For a one-sided band, both upper limits are 1.
struct CdfLimits {
  double lower;
  double upper;
  double upper_left_limit;  // upper limit on P(X < loss)
};

// Computes the CDF limits at each of `losses`, which need not be sorted.
std::vector<CdfLimits> compute_cdf_limits(const SampleRecords& records, const LimitSpec& limit,
                                          const SampleMetadata& metadata,
                                          const std::vector<double>& losses);

}  // namespace riskbound
