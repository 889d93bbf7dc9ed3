// Estimates for clustered or weighted rows that need no sort, for callers that need nothing else.
#pragma once

#include <optional>

#include "risk/risk.h"
#include "sample/sample.h"

namespace riskbound {

// Returns the value of compute_estimate(), up to rounding, in linear time. Returns nullopt unless
// `records` are many, finite and not i.i.d., and `risk` is a quantile or the mean of a range of
// quantiles.
std::optional<double> compute_binned_estimate(const Risk& risk, const SampleRecords& records,
                                              const SampleMetadata& metadata);

}  // namespace riskbound
