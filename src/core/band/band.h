// A confidence band: bounds (levels) on the order statistics of n uniforms, obtained from a
// goodness-of-fit statistic at one critical value.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "crossing/crossing.h"
#include "numeric/types.h"

namespace riskbound {

// A band with more constrained ranks than this is calibrated by an inequality, and its levels are
// not stored.
inline constexpr Rank max_exact_ranks = 10'000'000;

// The lower level of each rank, either stored or computed on demand by `formula`. It is 0 below the
// constrained ranks(), and equals the last level above them.
class Levels {
 public:
  Levels() = default;
  Levels(Rank first, std::vector<double> values);
  Levels(Ranks ranks, std::function<double(Rank)> formula);

  double operator()(Rank rank) const {
    if (rank < ranks_.first) return 0;
    rank = std::min(rank, ranks_.last);
    return values_ ? (*values_)[rank - ranks_.first] : formula_(rank);
  }

  Ranks ranks() const { return ranks_; }
  Rank stored_count() const { return values_ ? ranks_.size() : 0; }
  // Requires stored levels.
  Boundary boundary() const { return {values_->data(), ranks_.first, ranks_.size()}; }

 private:
  Ranks ranks_;
  std::shared_ptr<const std::vector<double>> values_;
  std::function<double(Rank)> formula_;
};

// Returns 1 - level, rounded up.
inline double mirror_level(double level) {
  const double mirrored = 1 - level;
  return 1 - mirrored > level ? mirrored + epsilon / 2 : mirrored;
}

struct Band {
  Rank n = 0;
  int sides = 1;
  Levels lower;
  Levels mirror;  // if sides == 2: the lower levels of the reflected sample 1 - U
  double critical_value = 0;
  double crossing = 0;
  bool exact = true;  // false if `crossing` is only an upper bound on the crossing probability

  double upper(Rank rank) const { return mirror_level(mirror(n + 1 - rank)); }
};

// The crossing probability of `band`, whose levels must be stored. crossing/crossing.h describes
// `scale`.
double compute_crossing_probability(const Band& band, double scale);

}  // namespace riskbound
