// A family of bands shared by the p-value searches of many samples of the same size.
#pragma once

#include "band/statistic.h"

namespace riskbound {

// Returns the family of the one-sided `band`. If `sample_count`, the number of samples that will
// search it, is large enough, its levels are interpolated between a few exact bands. Crossing
// probabilities are always computed from the levels returned. The family is thread-safe.
Family make_shared_family(const Statistic& statistic, const Band& band, Rank sample_count);

}  // namespace riskbound
