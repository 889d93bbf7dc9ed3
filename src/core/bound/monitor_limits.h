// Estimates and confidence limits from the summaries of a monitor. Each sample must have a unit.
#pragma once

#include "bound/analysis.h"
#include "sample/mean_summary.h"

namespace riskbound {

// The lower limit of `spec` alone, with the error rate `alpha`. A grid uses only half of that.
double compute_lower_limit(const BoundSpec& spec, double alpha, const SampleRecords& records,
                           SampleMetadata metadata);

// The estimate and both limits, with the error rates of `spec` multiplied by `alpha`.
Limits compute_histogram_limits(const BoundSpec& spec, double alpha, const SampleRecords& records,
                                SampleMetadata metadata);

// Likewise for a mean, without the estimate.
Limits compute_mean_limits(const BoundSpec& spec, double alpha, const UnitMeans& lower_means,
                           const UnitMeans& upper_means, Support support);

}  // namespace riskbound
