// The error rates w(N) of the direct CVaR bound, where N counts the n underlying uniform variables
// that exceed beta. vignette("direct") defines them under "The error rates".
#pragma once

#include <vector>

#include "numeric/distributions.h"

namespace riskbound {

// A family of error rates w(N) that increase with one parameter, the critical value. It depends
// only on n, beta and delta. On 0/1 losses, the rates make the bound match the Clopper-Pearson
// bound at a grid of failure counts.
class ErrorRates {
 public:
  // `delta`, reduced by more than the rounding error of Alphas::total.
  static double get_target_alpha(Rank n, double delta);

  // Calibrates the critical value so that the total error rate is at most `delta`. Requires
  // beta^n < get_target_alpha(n, delta).
  ErrorRates(Rank n, double beta, double delta);

  // The counts N whose tail probabilities must be evaluated. Lower counts always have w(N) = 1, and
  // higher counts have w(N) >= w(counts().last).
  Ranks counts() const { return counts_; }

  // A sample of 0/1 losses with `failures` 1s, on which the bound must equal Clopper-Pearson's.
  // `probability` is that bound on its CVaR. Each match is one constraint on the rates w(N).
  struct Match {
    Rank failures;
    Probability probability;
  };

  // The function w(N) at one critical value: the error rate of the bound, given that N of the
  // uniform variables exceed beta. It decreases from N = `first` to counts().last.
  struct Alphas {
    Rank first;  // w(N) = 1 for N < first
    std::vector<Match> matches;
    double total;                     // sum(dbinom(N, n, 1 - beta) * w(N))
    std::vector<double> tabulated{};  // w(first), ...; empty unless has_few_counts()

    double operator()(Rank count) const;

    // Computes w(count) from `matches`. This avoids the rounding error that accumulates along
    // `tabulated`, which matters when w(count) is near 1.
    double recompute_alpha(Rank count) const;
  };

  // Whether counts() is small enough to tabulate. It can hold millions of counts.
  bool has_few_counts() const { return counts_.size() <= 300000; }

  Alphas compute_alphas(double critical_value) const;
  const Alphas& calibrated() const { return calibrated_; }

  // The critical value at which w(count) reaches `alpha`. Requires alpha > 0.
  double compute_critical_value(Rank count, double alpha) const;

 private:
  void calibrate();

  Rank n_;
  Probability tail_;
  double delta_;
  std::vector<Rank> failures_;
  Ranks counts_;
  Rank first_bound_count_;  // lower counts have w(N) = 1 at critical values >= the bound's
  double bound_critical_value_ = 0;
  Alphas calibrated_;
};

}  // namespace riskbound
