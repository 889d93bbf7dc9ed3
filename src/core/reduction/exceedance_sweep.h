// Tests of P(X > loss) at a sequence of nearby losses, without a pass over the units for each.
// vignette("direct") has the proof, under "Tests without a pass over the units".
#pragma once

#include <cstdint>
#include <vector>

#include "sample/clusters.h"
#include "test/mean_test.h"

namespace riskbound {

// The input of an unweighted test that weight * (exceedance proportion - null probability) has a
// mean of at least 0. Its few distinct values weakly majorize those of the units.
struct MajorizingStatistics {
  UnitStatistics unit_statistics;
  // An upper estimate of the relative increase in the sum of squares. It does not affect validity.
  double variance_inflation;
  // Whether MeanTest::is_schur_convex() implies that the p-value is at least that of the units.
  bool is_conservative;
};

// A histogram of the units by weight and by the proportion of their mass above a threshold. Moving
// the threshold costs constant time for each record that it passes. Sums are in fixed point, so the
// histogram depends only on the current threshold.
class ExceedanceSweep {
 public:
  explicit ExceedanceSweep(const Clusters& clusters);

  MajorizingStatistics compute_statistics(double loss, double null_probability);

 private:
  using FixedPoint = std::int64_t;

  struct Cell {
    double count = 0;
    FixedPoint mass_above = 0;  // rounded up
    FixedPoint mass_below = 0;  // rounded down
  };
  struct Unit {
    double weight;
    FixedPoint proportion;  // of its mass above the threshold, rounded up
  };
  struct WeightRange {
    double minimum = infinity;
    double maximum = 0;
  };

  std::size_t get_weight_bin(double weight) const;
  template <typename Visit>
  void visit_units(const Visit& visit) const;
  template <typename Visit>
  void visit_records(std::size_t below_count, const Visit& visit) const;
  void add_units(const Unit& unit, double count, int sign);
  void move_record(const Clusters::Record& record, int direction);
  void move_threshold(double loss);

  const Clusters& clusters_;
  std::size_t below_count_;  // number of records at or below the threshold
  std::vector<Unit> units_;  // empty if rows are units
  double max_weight_ = 0;
  double mass_scale_ = 0;  // fixed-point value of a mass of 1
  std::vector<WeightRange> weight_bins_;
  // Each weight bin has a cell for the proportion 0, `interval_count_` cells of equal width, and a
  // cell for the proportion 1.
  std::size_t interval_count_ = 0;
  std::vector<Cell> cells_;  // empty until the first threshold
};

}  // namespace riskbound
