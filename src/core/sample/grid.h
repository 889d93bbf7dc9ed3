// Locates scores on an ascending grid of thresholds.
#pragma once

#include <cstdint>
#include <vector>

#include "numeric/types.h"

namespace riskbound {

// Returns the index of the first threshold >= `score`, or thresholds.size() if there is none. The
// binary search is branchless, because std::lower_bound() mispredicts a branch per step.
inline std::int32_t find_threshold_index(const std::vector<double>& thresholds, double score) {
  std::size_t low = 0;
  for (std::size_t size = thresholds.size(); size > 1; size -= size / 2) {
    low += (size / 2) * static_cast<std::size_t>(thresholds[low + size / 2 - 1] < score);
  }
  return static_cast<std::int32_t>(low) + static_cast<std::int32_t>(thresholds[low] < score);
}

// `size` scores, each with a category in [0, category_count). Null `categories` means all 0.
struct CategorizedScores {
  const double* scores;
  const int* categories;
  Rank size;
  Rank category_count;
};

// Counts the scores of each category that exceed each threshold. Returns a column-major matrix with
// one row per threshold and one column per category.
std::vector<double> count_above(const CategorizedScores& data,
                                const std::vector<double>& thresholds);

// The maximal runs of consecutive thresholds with the same scores above them, in each group.
struct ThresholdRuns {
  std::vector<int> groups;  // one-based
  std::vector<int> firsts;  // the one-based index of the first threshold
  std::vector<int> threshold_counts;
  std::vector<double> above;
  std::vector<double> counts;  // of each value above the thresholds; the value varies fastest
};

// `counts` is a result of count_above() whose categories are values by groups, with the group
// varying fastest.
ThresholdRuns find_threshold_runs(const std::vector<double>& counts, Rank grid_size,
                                  Rank group_count);

}  // namespace riskbound
