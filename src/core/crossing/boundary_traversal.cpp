#include "crossing/boundary_traversal.h"

#include "numeric/distributions.h"

namespace riskbound {
namespace {

constexpr Rank chunk_size = leaf_steps;

// Returns `boundary` without its redundant ranks. For a lower boundary, these have level 0 or
// repeat the last level; for an upper boundary, they have level 1 or repeat the first level.
Boundary drop_redundant_ranks(Boundary boundary, bool is_lower) {
  if (boundary.size == 0) return boundary;
  const double* begin = boundary.levels;
  const double* end = begin + boundary.size;
  if (is_lower) {
    end = std::lower_bound(begin, end, end[-1]) + 1;
    begin = std::upper_bound(begin, end, 0.);
  } else {
    begin = std::upper_bound(begin, end, begin[0]) - 1;
    end = std::lower_bound(begin, end, 1.);
  }
  return {begin, boundary.first + (begin - boundary.levels), end - begin};
}

}  // namespace

BoundaryTraversal::BoundaryTraversal(Rank n, Boundary boundary, bool is_lower, bool is_reflected)
    : n_(n),
      boundary_(drop_redundant_ranks(boundary, is_lower)),
      is_lower_(is_lower != is_reflected),
      is_reflected_(is_reflected) {
  const Rank last_rank = boundary_.first + boundary_.size - 1;
  first_count_ = (is_reflected ? boundary_.first - 1 : n - last_rank) + (is_lower_ ? 0 : 1);
  for (Rank begin = 0; begin < boundary_.size; begin += chunk_size) {
    chunk_offsets_.push_back(get_max_offset({begin, std::min(begin + chunk_size, boundary_.size)}));
  }
}

double BoundaryTraversal::get_max_offset(Steps steps) const {
  double maximum = -infinity;
  for (Rank step = steps.begin; step < steps.end; ++step)
    maximum = std::max(maximum, boundary_offset(step));
  return maximum;
}

double BoundaryTraversal::find_tangent_state(Steps steps, double start_level) const {
  const auto chunks = chunk_offsets_.begin();
  const double maximum = steps.size() < chunk_size
                             ? get_max_offset(steps)
                             : *std::max_element(chunks + steps.begin / chunk_size,
                                                 chunks + (steps.end - 1) / chunk_size + 1);
  return (is_lower_ ? maximum : -maximum) - real(n_) * start_level;
}

double BoundaryTraversal::compute_pointwise_crossing() const {
  double maximum = 0;
  const Rank stride = 1 + boundary_.size / 64;
  for (Rank step = 0; step < boundary_.size; step += stride) {
    const Probability below = Probability::of(level(step));
    maximum =
        std::max(maximum, is_lower_ ? compute_binomial_tail(n_ - count(step), n_, below)
                                    : compute_binomial_tail(count(step), n_, below.complement()));
  }
  return maximum;
}

}  // namespace riskbound
