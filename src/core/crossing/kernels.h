// The inner loops of the crossing recursion, compiled once for each vector width.
#pragma once

#include <vector>

#include "numeric/types.h"

namespace riskbound {

// Kernels process whole SIMD vectors, so they may access this many doubles beyond each end of an
// array.
inline constexpr Rank kernel_padding = 64;

// The limits of a leaf, the base case of the recursion: its number of boundary points, its expected
// number of Poisson arrivals, and the number of arrivals that it can represent.
inline constexpr Rank leaf_steps = 32;
inline constexpr double leaf_duration = 64;
inline constexpr Rank leaf_max_arrivals = 512;

// The input of compute_crossing_mass(): `steps` boundary points at consecutive counts. Index 0 of
// `states` and of the output is the count of the first point.
struct Leaf {
  const double* levels;  // 2 * leaf_steps levels, padded with the last point's level
  double start_level;    // level at which `states` applies
  double rate;           // expected arrivals per unit of level
  Rank steps;
  const double* states;  // initial masses, readable at indices [-depth, leaf_steps)
  Rank depth;            // maximum number of arrivals from an initial state to a point
  Rank max_arrivals;     // number of arrivals at which the Poisson series is truncated
};

struct Kernels {
  const char* name;

  // out[i] += sum over j of in[j] * weights[i + shift - j]. The padding of `weights` must be zero.
  void (*convolve)(const double* in, Rank in_size, const double* weights, Rank weights_size,
                   Rank shift, double* out, Rank out_size);

  // Returns the sum of left[i] * right[i] for i < size. The padding of `right` must be zero.
  double (*compute_dot_product)(const double* left, const double* right, Rank size);

  // out[i] += factor * in[i] for i < size. The padding of `in` must be zero.
  void (*add_scaled)(double factor, const double* in, double* out, Rank size);

  // Sets out[i] = P(Poisson(mean) = first + i) for i < size, by recurrence from the given out[0].
  void (*fill_poisson_masses)(double mean, Rank first, double* out, Rank size);

  // Writes to `out` the mass by count, at the last point's level, of the paths that hit any point
  // of `leaf`. `out` holds leaf.steps + leaf.max_arrivals counts.
  void (*compute_crossing_mass)(const Leaf& leaf, double* out);
};

// The kernel sets that this CPU supports, from the portable baseline to the widest vectors.
const std::vector<Kernels>& get_available_kernels();

}  // namespace riskbound
