#include "crossing/poisson.h"

#include "numeric/distributions.h"
#include "numeric/search.h"
#include "numeric/tasks.h"

namespace riskbound {
namespace {

// With a smaller stride, propagate_strided() is slower than a direct convolution.
constexpr Rank min_stride = 6;

}  // namespace

States PoissonPropagator::compute_masses(StateBuffer& buffer, double mean, Rank begin,
                                         Rank end) const {
  const States terms = buffer.zeros(begin, end);
  if (terms.empty()) return terms;
  constexpr double min_mass = 1e-290;
  double first_mass = compute_poisson_mass(begin, mean);
  if (first_mass < min_mass && real(begin) < mean) {
    begin = find_first_rank(begin, std::min(end - 1, static_cast<Rank>(mean)), [&](Rank count) {
      return compute_poisson_mass(count, mean) >= min_mass;
    });
    first_mass = compute_poisson_mass(begin, mean);
  }
  terms[begin] = first_mass;
  kernels_.fill_poisson_masses(mean, begin, &terms[begin], end - begin);
  std::fill_n(terms.data + terms.size(), 8, 0.);
  return terms;
}

void PoissonPropagator::propagate(const States& in, const PoissonSpread& spread,
                                  const States& out) {
  const States target =
      out.within(in.begin + spread.min_arrivals(), in.end + spread.max_arrivals());
  if (in.empty() || target.empty() || propagate_strided(in, spread, target)) return;
  const States weights = compute_masses(weight_buffer_, spread.duration, spread.min_arrivals(),
                                        spread.max_arrivals() + 1);
  const Rank shift = target.begin - in.begin - weights.begin;
  constexpr Rank batch_size = 1 << 14;
  for (Rank offset = 0; offset < target.size(); offset += batch_size) {
    kernels_.convolve(in.data, in.size(), weights.data, weights.size(), shift + offset,
                      target.data + offset, std::min(batch_size, target.size() - offset));
    if (target.size() > batch_size / 8) poll_interrupt();
  }
}

// Like propagate(), in two halves, through only every stride-th intermediate count.
// Given N arrivals in all, those of the first half are Binomial(N, 1/2), and each residue modulo
// `stride` has probability 1 / stride, to a relative error of at most the sum of
// |cos(pi r / stride)|^N over 0 < r < stride. That is below 3 exp(-36) for stride^2 <= pi^2 N
// / 72. Returns false, and does nothing, if the stride would be below min_stride.
bool PoissonPropagator::propagate_strided(const States& in, const PoissonSpread& spread,
                                          const States& out) {
  if (spread.duration < 8 * min_stride * min_stride) return false;
  // Each half may discard half as much mass. Widening its kernel by max_stride makes the strided
  // sum of each monotone tail at most the full sum beyond `half`.
  const PoissonSpread half(spread.duration / 2, spread.tail_exponent + 0.7);
  const auto max_stride = static_cast<Rank>(0.37 * std::sqrt(spread.duration));
  const Rank first = std::max<Rank>(0, half.min_arrivals() - max_stride);
  const auto stride = static_cast<Rank>(0.37 * std::sqrt(real(2 * first)));
  if (stride < min_stride) return false;
  const Rank last = half.max_arrivals() + max_stride;
  const States weights = compute_masses(weight_buffer_, half.duration, first, last + 1);
  const States reversed = reversed_buffer_.zeros(-last, 1 - first);
  reversed.array() = weights.array().reverse();

  const Rank begin = std::max(in.begin + first, out.begin - last);
  const Rank end = std::min(in.end + last, out.end - first);
  if (begin >= end) return true;
  const States sources = strided_in_buffer_.zeros(begin - last, end - first);
  const States sums = strided_out_buffer_.zeros(begin + first, end + last);
  sources.add(in);
  for (Rank count = begin; count < end; count += stride) {
    const double mass =
        kernels_.compute_dot_product(&sources[count - last], reversed.data, reversed.size());
    kernels_.add_scaled(real(stride) * mass, weights.data, &sums[count + first], weights.size());
  }
  out.add(sums);
  if (out.size() > 1 << 11) poll_interrupt();
  return true;
}

}  // namespace riskbound
