// The distribution of the Dirichlet average: the weighted mean of the losses and `support_max`,
// with flat Dirichlet weights.
#pragma once

#include <optional>
#include <vector>

#include "dirichlet/cumulant.h"
#include "sample/sorted_sample.h"

namespace riskbound {

// Above this many distinct losses, the moment expansion of steepest descent is faster than the line
// integral (line.h).
inline constexpr std::size_t max_line_atoms = 20000;

// Below this tail probability intermediate results would underflow, so quantile() returns
// `support_max`.
inline constexpr double min_tail = 1e-290;

// Returns `losses` with one more observation at `support_max`: the atoms of a Dirichlet average.
std::vector<Atom> append_support_max(std::vector<Atom> losses, double support_max);

// Each call uses the cheapest algorithm that is accurate for its arguments. `lower_losses` are
// additional ascending atoms, included in the average for that call only.
class DirichletAverage {
 public:
  // `losses` must be finite and ascending. Any `lower_losses` passed later must lie between
  // `minimum` and the smallest of `losses`.
  DirichletAverage(std::vector<Atom> losses, double minimum, double support_max);

  // `losses` must be finite and non-empty, in any order. Large inputs are neither sorted nor
  // copied, so the data must outlive this object.
  DirichletAverage(const SampleView& losses, double support_max);

  // Gaffke's bound: the value that the average exceeds with probability `tail`, rounded up.
  double quantile(double tail, const std::vector<Atom>& lower_losses = {});

  // The probability that the average exceeds `value`, rounded up.
  double tail(double value, const std::vector<Atom>& lower_losses = {});

 private:
  // Returns the atoms merged with `lower_losses`, or null if there are so many that only steepest
  // descent applies.
  const std::vector<Atom>* get_atoms_if_small(const std::vector<Atom>& lower_losses);
  AtomPool& pool();

  double minimum_;
  double support_max_;
  std::vector<Atom> atoms_;  // empty if only `pool_` is used
  std::optional<SampleView> unsorted_;
  std::vector<Atom> joined_;
  std::optional<AtomPool> pool_;
};

}  // namespace riskbound
