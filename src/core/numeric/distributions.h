// Poisson, binomial and normal probabilities that keep their relative accuracy in the tails and at
// counts up to 1e12. The relative error is about 1e-15 times the standard deviation.
//
// Boost.Math provides all of them, but calibration time is dominated by probability masses, for
// which Boost takes twice as long. Its tails and quantiles take 3 to 6 times as long for n >= 1e9.
// They are faster near n = 1e6, but accept p without 1 - p, which loses accuracy for p near 1.
#pragma once

#include "numeric/types.h"

namespace riskbound {

// A probability p and its complement q = 1 - p, each to full relative accuracy.
struct Probability {
  double p;
  double q;

  static Probability of(double p) { return {p, 1 - p}; }
  Probability complement() const { return {q, p}; }
};

// P(Poisson(mean) = count) and P(Binomial(n, probability) = count).
double compute_poisson_mass(Rank count, double mean);
double compute_binomial_mass(Rank count, Rank n, Probability probability);

// P(Binomial(n, probability) >= rank), which is also the probability that the rank-th order
// statistic of n uniforms is below `probability`.
double compute_binomial_tail(Rank rank, Rank n, Probability probability);

// The smallest rank whose compute_binomial_tail() is at most `tail`, or n + 1 if none in 1..n is.
Rank find_binomial_rank(double tail, Rank n, Probability probability);

// The z that a standard normal exceeds with probability `tail`.
double compute_upper_normal_quantile(double tail);

// The `tail` quantile of Beta(rank, n - rank + 1): the p with compute_binomial_tail(rank, n, p) =
// tail.
class BetaQuantile {
 public:
  explicit BetaQuantile(double tail);
  Probability operator()(Rank rank, Rank n) const;

 private:
  // If tail > 0.5, the quantile is computed by symmetry, from 1 - tail and rank n + 1 - rank.
  bool mirrored_;
  double log_tail_;
  double score_;
};

}  // namespace riskbound
