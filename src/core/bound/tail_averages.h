// The Dirichlet averages of support_max and the N largest losses, for each N in a range of counts.
#pragma once

#include <vector>

#include "dirichlet/average.h"

namespace riskbound {

class TailAverages {
 public:
  // The counts.last largest losses of `sample` must be finite.
  TailAverages(const SortedSample& sample, Ranks counts, double support_max);

  // The value that the average for `count` exceeds with probability `tail`, rounded up.
  double compute_quantile(Rank count, double tail) {
    return get_average().quantile(tail, get_unshared_atoms(count));
  }
  // The probability that the average for `count` exceeds `value`, rounded up.
  double compute_tail(Rank count, double value);

  // The maximum over i of compute_quantile(counts.first + i, alphas[i]), or std::nullopt if the
  // recurrence cannot compute it cheaply and accurately.
  std::optional<double> compute_max_quantile(const std::vector<double>& alphas) const;

  // Approximates the count that maximizes compute_quantile(), where z_scores[i] is the upper normal
  // quantile of the tail probability for counts.first + i. It only sets where a search starts.
  Rank approximate_max_count(const std::vector<double>& z_scores) const;

  // Upper bounds on compute_tail(N, value), indexed by N - counts.first. They are tightest near N =
  // `count`, and may be 1 outside `requested`. Empty if no method computes them in one pass.
  const std::vector<double>& compute_upper_bounds(double value, Rank count, Ranks requested);

 private:
  DirichletAverage& get_average();
  std::vector<Atom> get_largest_atoms(Rank count) const;
  // The `count` largest losses, excluding the counts_.first largest, which every average shares.
  std::vector<Atom> get_unshared_atoms(Rank count) const;

  const SortedSample& sample_;
  Ranks counts_;
  double support_max_;
  std::vector<Atom> atoms_;  // the counts_.last largest losses, and support_max
  std::optional<DirichletAverage> average_;
  std::vector<double> upper_bounds_;
  // If set, upper_bounds_ holds the tail probabilities at this value, not only bounds on them.
  std::optional<double> tabulated_value_;
};

}  // namespace riskbound
