// The unconstrained Poisson process: its spread, its masses, and the convolution that advances it.
#pragma once

#include <cmath>

#include "crossing/states.h"

namespace riskbound {

// Bounds on the deviation of a unit-rate Poisson process `below` and `above` its mean, at all times
// up to `duration`. Each fails with probability at most exp(-tail_exponent), by Bernstein's and
// Doob's inequalities.
struct PoissonSpread {
  double duration;
  double tail_exponent;
  double below;
  double above;

  PoissonSpread(double duration, double tail_exponent)
      : duration(duration),
        tail_exponent(tail_exponent),
        below(std::sqrt(2 * tail_exponent * duration)),
        above(duration > 0 ? tail_exponent / 3 +
                                 std::sqrt(tail_exponent * (tail_exponent / 9 + 2 * duration))
                           : 0) {}

  Rank min_arrivals() const { return static_cast<Rank>(std::max(0., duration - below)); }
  Rank max_arrivals() const { return static_cast<Rank>(duration + above); }
};

class PoissonPropagator {
 public:
  explicit PoissonPropagator(const Kernels& kernels) : kernels_(kernels) {}

  // The Poisson(mean) masses of the counts in [begin, end), stored in `buffer`. Leading masses
  // below min_mass are left at 0, so that the recurrence does not start from an underflow.
  States compute_masses(StateBuffer& buffer, double mean, Rank begin, Rank end) const;

  // Convolves `in` with the Poisson kernel of `spread`, ignoring the boundaries, and adds the
  // result to `out`.
  void propagate(const States& in, const PoissonSpread& spread, const States& out);

 private:
  bool propagate_strided(const States& in, const PoissonSpread& spread, const States& out);

  const Kernels& kernels_;
  StateBuffer weight_buffer_;
  StateBuffer reversed_buffer_;
  StateBuffer strided_in_buffer_;
  StateBuffer strided_out_buffer_;
};

}  // namespace riskbound
