// A descriptive test of whether scores point the wrong way. No bound depends on it.
#pragma once

#include <vector>

#include "numeric/types.h"

namespace riskbound {

// Returns, for each group, the Mann-Whitney z-score (with midranks) of the `scores` whose
// `outcomes` are at least the group's mean finite outcome, against the others. It is 0 if it is
// undefined. Score i belongs to the one-based groups[i], or to group 1 if `groups` is null.
std::vector<double> compute_rank_sum_z_scores(const std::vector<double>& scores,
                                              const std::vector<double>& outcomes,
                                              const int* groups, Rank group_count);

}  // namespace riskbound
