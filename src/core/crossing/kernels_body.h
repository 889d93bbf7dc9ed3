// kernels.cpp includes this file once per instruction set, after defining `lanes` (doubles per SIMD
// vector) and KERNEL (the target attribute).

using Vector = double __attribute__((vector_size(8 * lanes)));
constexpr Rank leaf_vectors = leaf_steps / lanes;

// Unaligned load and store. They use memcpy because Clang drops an `aligned` attribute that lowers
// the alignment of Vector.
KERNEL inline Vector load(const double* address) {
  Vector vector;
  std::memcpy(&vector, address, sizeof vector);
  return vector;
}
KERNEL inline void store(double* address, Vector vector) {
  std::memcpy(address, &vector, sizeof vector);
}

KERNEL void convolve(const double* in, Rank in_size, const double* weights, Rank weights_size,
                     Rank shift, double* out, Rank out_size) {
  constexpr Rank tile = 4;
  constexpr Rank span = tile * lanes;
  for (Rank start = 0; start < out_size; start += span) {
    const Rank offset = start + shift;
    const Rank end = std::min(in_size, offset + span);
    Rank j = std::max<Rank>(0, offset - weights_size + 1);
    Vector sums[2][tile] = {};
    // Inputs that are `lanes` apart reuse the same vector loads of `weights`.
    for (; j + span <= end; j += span) {
      for (Rank lane = j; lane < j + lanes; ++lane) {
        const double* window = weights + (offset - lane);
#pragma GCC unroll 4
        for (Rank tap = 0; tap < tile; ++tap) {
#pragma GCC unroll 4
          for (Rank v = 0; v < tile; ++v) {
            sums[tap % 2][v] += in[lane + tap * lanes] * load(window + (v - tap) * lanes);
          }
        }
      }
    }
    for (; j < end; ++j) {
#pragma GCC unroll 4
      for (Rank v = 0; v < tile; ++v)
        sums[0][v] += in[j] * load(weights + (offset - j) + v * lanes);
    }
#pragma GCC unroll 4
    for (Rank v = 0; v < tile; ++v) {
      double* address = out + start + v * lanes;
      store(address, load(address) + (sums[0][v] + sums[1][v]));
    }
  }
}

KERNEL double compute_dot_product(const double* left, const double* right, Rank size) {
  Vector sums[4] = {};
  for (Rank index = 0; index < size; index += 4 * lanes) {
#pragma GCC unroll 4
    for (Rank v = 0; v < 4; ++v)
      sums[v] += load(left + index + v * lanes) * load(right + index + v * lanes);
  }
  const Vector sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  double total = 0;
  for (Rank lane = 0; lane < lanes; ++lane) total += sum[lane];
  return total;
}

KERNEL void add_scaled(double factor, const double* in, double* out, Rank size) {
#pragma GCC unroll 4
  for (Rank index = 0; index < size; index += lanes)
    store(out + index, load(out + index) + factor * load(in + index));
}

KERNEL void fill_poisson_masses(double mean, Rank first, double* out, Rank size) {
  Vector counts = {};
  Vector terms = {};
  double term = out[0];
  double power = 1;
#pragma GCC unroll 8
  for (Rank lane = 0; lane < lanes; ++lane) {
    counts[lane] = real(first + lane);
    terms[lane] = term;
    term *= mean / real(first + lane + 1);
    power *= mean;
  }
  for (Rank index = 0; index < size; index += lanes) {
    store(out + index, terms);
    // product = (k + 1) ... (k + lanes) for k = counts, with factors paired from both ends.
    const Vector base = counts * (counts + real(lanes + 1));
    Vector product = base + real(lanes);
#pragma GCC unroll 4
    for (Rank j = 2; j <= lanes / 2; ++j) product *= base + real(j * (lanes + 1 - j));
    terms *= power / product;
    counts += real(lanes);
  }
}

// In the functions below, a time is an expected number of arrivals, in units of `time_unit`, and
// masses omit their factor exp(-time). Each time is computed from the difference of its two levels:
// subtracting two times would lose the accuracy of a short one to cancellation.

// Sets arrivals[j] to the mass at boundary point j, ignoring the other points (Horner's rule).
KERNEL inline void compute_unconstrained_arrivals(const Leaf& leaf, double rate, double* arrivals) {
  Vector times[leaf_vectors];
#pragma GCC unroll 16
  for (Rank v = 0; v < leaf_vectors; ++v)
    times[v] = rate * (leaf.start_level - load(leaf.levels + v * lanes));
  Vector sums[leaf_vectors] = {};
  for (Rank gap = leaf.depth; gap >= 0; --gap) {
#pragma GCC unroll 16
    for (Rank v = 0; v < leaf_vectors; ++v) {
      sums[v] = sums[v] * times[v] + exp_series[gap] * load(leaf.states + v * lanes - gap);
    }
  }
#pragma GCC unroll 16
  for (Rank v = 0; v < leaf_vectors; ++v) store(arrivals + v * lanes, sums[v]);
}

// Converts unconstrained arrivals to first-passage masses in place, by subtracting the paths that
// hit an earlier point (forward substitution in a triangular system).
KERNEL inline void compute_first_passages(const Leaf& leaf, double rate, double* first_passages) {
  const Rank steps = leaf.steps;
  // transition[gap][j] is the transition mass from point j to point j + gap.
  double transition[leaf_steps][leaf_steps];
#pragma GCC unroll 32
  for (Rank gap = 1; gap < leaf_steps; ++gap) {
    for (Rank j = 0; j < steps - gap; j += lanes) {
      Vector square = rate * (load(leaf.levels + j) - load(leaf.levels + j + gap));
      Vector power = exp_series[gap] - Vector{};
#pragma GCC unroll 5
      for (int bit = 0; bit < 5; ++bit) {
        if (((gap >> bit) & 1) != 0) power *= square;
        square *= square;
      }
      store(transition[gap] + j, power);
    }
  }
#pragma GCC unroll 32
  for (Rank i = 1; i < leaf_steps; ++i) {
    if (i >= steps) break;
    double first_passage = first_passages[i];
#pragma GCC unroll 32
    for (Rank j = 0; j < i; ++j) first_passage -= first_passages[j] * transition[i - j][j];
    first_passages[i] = first_passage;
  }
}

// Propagates `first_passages` to the last point's level, and writes the masses by count to `out`,
// with the factor exp(-time) restored.
KERNEL inline void propagate_passages(const Leaf& leaf, double rate, const double* first_passages,
                                      double* out) {
  const double last_level = leaf.levels[leaf.steps - 1];
  const Rank size = leaf.steps + leaf.max_arrivals;
  Vector remaining_times[leaf_vectors];
  Vector path_masses[leaf_vectors] = {};
#pragma GCC unroll 16
  for (Rank v = 0; v < leaf_vectors; ++v)
    remaining_times[v] = rate * (load(leaf.levels + v * lanes) - last_level);

  // Successive `sum` vectors overlap in all but one count. Each shift has its own row, so that the
  // stores do not overlap.
  double rows[lanes][leaf_steps + leaf_max_arrivals + 2 * lanes];
  for (double* row : rows) store(row, Vector{});
  for (Rank start = 0; start < size; start += lanes) {
#pragma GCC unroll 16
    for (Rank v = 0; v < leaf_vectors; ++v) {
      if (start == v * lanes) path_masses[v] = load(first_passages + start);
    }
    for (Rank count = start; count < start + lanes; ++count) {
      Vector sum = {};
#pragma GCC unroll 16
      for (Rank v = 0; v < leaf_vectors; ++v) {
        sum += path_masses[v] * exp_series[count - v * lanes];
        path_masses[v] *= remaining_times[v];
      }
      store(rows[count - start] + count, sum);
    }
  }
  const double decay = std::exp(-leaf.rate * (leaf.start_level - last_level));
  for (Rank start = 0; start < size; start += lanes) {
    Vector sum = {};
#pragma GCC unroll 8
    for (const double* row : rows) sum += load(row + start);
    store(out + start, sum * decay);
  }
}

KERNEL void compute_crossing_mass(const Leaf& leaf, double* out) {
  const double rate = leaf.rate / time_unit;
  double first_passages[leaf_steps];
  compute_unconstrained_arrivals(leaf, rate, first_passages);
  compute_first_passages(leaf, rate, first_passages);
  std::fill(first_passages + leaf.steps, first_passages + leaf_steps, 0.);
  propagate_passages(leaf, rate, first_passages, out);
}
