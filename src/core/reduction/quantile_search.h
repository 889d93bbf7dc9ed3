// Searches the distinct losses of a clustered sample for upper limits on quantiles.
#pragma once

#include <map>
#include <optional>

#include "reduction/exceedance_sweep.h"
#include "reduction/units.h"

namespace riskbound {

// Returns the p-value of the null hypothesis P(X > `loss`) >= 1 - `level`. It is tightest for
// p-values near `delta`.
double compute_exceedance_p_value(const MeanTest& test, const Sample& sample, double level,
                                  double loss, double delta);

// Finds a limit at each of the ascending `levels`: a loss at which the test rejects, or
// `support_max`. An instance serves one sample, and reuses its p-values at later error rates.
class QuantileSearch {
 public:
  enum class Precision : std::uint8_t {
    exact,  // the smallest loss at which compute_exceedance_p_value() rejects
    grid    // may exceed that loss by up to about 1% of the margin of error
  };

  QuantileSearch(const MeanTest& test, std::vector<double> levels, Precision precision)
      : test_(test), levels_(std::move(levels)), precision_(precision), tests_(levels_.size()) {}

  bool matches(const MeanTest& test, const std::vector<double>& levels) const {
    return &test == &test_ && levels == levels_;
  }

  const std::vector<double>& compute_limits(const Sample& sample, double delta);

 private:
  struct TestResult {
    double p_value;
    bool is_conservative;  // false if `p_value` may only guide the search
    // The estimated maximum of the relative amount by which the exact test's score is higher.
    double score_error;
  };
  class Pass;

  const MeanTest& test_;
  std::vector<double> levels_;
  Precision precision_;
  std::optional<ExceedanceSweep> sweep_;
  std::vector<std::map<Rank, TestResult>> tests_;  // for each level, by index of the distinct loss
  std::map<double, std::vector<double>> limits_;   // by error rate
};

}  // namespace riskbound
