// The interface for a test of a mean over independent units. The reductions depend on no other
// property of a test.
#pragma once

#include <cmath>
#include <vector>

#include "numeric/types.h"

namespace riskbound {

// The weighted mean of a function f of the losses in each unit, or group of equivalent units.
struct TestValues {
  std::vector<double> values;  // finite, and in any order
  double support_max;          // finite upper bound on f
  double pivot = 0;            // see UnitStatistics::spread
};

// The deviations of pooled units from the bin means that replace them.
struct WithinBinSpread {
  double squares = 0;  // sum of squared deviations over all units
  double maximum = 0;  // upper bound on the deviations

  // The spread of the deviations times a non-negative `factor`.
  WithinBinSpread times(double factor) const {
    return {squares * factor * factor, maximum * factor};
  }

  // A bound on the spread of the sum of two deviations, by the triangle inequality.
  WithinBinSpread plus(const WithinBinSpread& other) const {
    return {squares + other.squares + 2 * std::sqrt(squares) * std::sqrt(other.squares),
            maximum + other.maximum};
  }
};

// The test values of the same units under one or more functions, which are the vertices of a convex
// hull of functions.
struct UnitStatistics {
  std::vector<TestValues> vertices;
  std::vector<double> counts;  // number of units per value; empty if all 1
  // The spread of the values in any one vertex or, if weighted, of weight * (value - pivot). A
  // weighted pool has its units' mean weight and weighted mean value.
  WithinBinSpread spread{};
  // Unit weights, divided by the maximum possible weight. Empty if all are 1.
  std::vector<double> weights{};
  // The within-bin spread of each leading element of `weights` that is a bin mean, if the
  // units of each bin have equal values. `maximum` must bound the deviations in both directions.
  std::vector<WithinBinSpread> weight_spreads{};
  // The spread of the weights over all other pools, likewise in both directions.
  WithinBinSpread total_weight_spread{};
  // True if spread.maximum also bounds the negated deviations, which allows a tighter test.
  bool is_spread_two_sided = false;

  double count(std::size_t index) const { return counts.empty() ? 1 : counts[index]; }
};

// The mean and standard error of the first vertex's values and its `support_max`. Use it only to
// initialise and scale a search: it is not a bound.
struct NormalApproximation {
  double mean;
  double error;  // standard error of `mean`
  double mean_weight;
};

NormalApproximation compute_normal_approximation(const UnitStatistics& unit_statistics);

class MeanTest {
 public:
  virtual ~MeanTest() = default;

  // Returns an upper bound, over all f in the convex hull, on the upper confidence limit for E f at
  // error rate `delta`. For one vertex it equals that limit. The overestimate shrinks quadratically
  // in the size of the hull, or faster than the margin of error, so it is suitable for branch and
  // bound.
  double compute_limit(const UnitStatistics& unit_statistics, double delta) const;

  // Returns an upper bound, over all f in the convex hull, on the p-value of the null hypothesis E
  // f >= `mean`. It is tightest for p-values near `delta`.
  double compute_p_value(const UnitStatistics& unit_statistics, double mean, double delta) const;

  // Like compute_p_value(), but returns the screening test's p-value if that is at most `delta`.
  double compute_screened_p_value(const UnitStatistics& unit_statistics, double mean,
                                  double delta) const;

  // True if the test is valid at any stopping time. A reduction's choices must then be independent
  // of the number of units.
  virtual bool is_anytime_valid() const { return false; }

  // True if raising TestValues::support_max can never lower a limit or a p-value.
  virtual bool is_monotone_in_support_max() const { return false; }

  // True if moving two unweighted values apart, with their sum fixed, cannot lower the exact
  // p-value, at least while is_tail_schur_convex() holds.
  virtual bool is_schur_convex() const { return false; }

  // Returns the fastest test whose p-values bound this test's exact ones from above.
  virtual const MeanTest& get_screening_test() const { return *this; }

 private:
  virtual double compute_unweighted_limit(const UnitStatistics& unit_statistics,
                                          double delta) const = 0;
  virtual double compute_unweighted_p_value(const UnitStatistics& unit_statistics, double mean,
                                            double delta) const = 0;
};

// Valid for a fixed number of i.i.d. units.
const MeanTest& gaffke_test();

// The screening test of gaffke_test().
const MeanTest& saddlepoint_test();

// Valid for i.i.d. units at any stopping time, and for a fixed number of independent units with
// different distributions.
const MeanTest& betting_test();

}  // namespace riskbound
