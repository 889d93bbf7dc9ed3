// The plug-in estimate of a risk: its value for the empirical distribution.
#pragma once

#include "risk/risk.h"
#include "sample/sample.h"

namespace riskbound {

double compute_estimate(const Risk& risk, const Sample& sample);

// The same up to rounding, for callers that need no sorted Sample. `records` must have a unit.
double estimate_risk(const Risk& risk, const SampleRecords& records,
                     const SampleMetadata& metadata);

// The ranks, within [1, n], that compute_estimate() reads from `n` i.i.d. observations.
Ranks get_estimate_ranks(const Risk& risk, Rank n);

}  // namespace riskbound
