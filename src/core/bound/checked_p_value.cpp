#include "bound/checked_p_value.h"

#include <cmath>

#include "numeric/search.h"

namespace riskbound {
namespace {

// Tolerances for disagreement between a p-value and its bound, caused by rounding and by the
// tolerances of their searches. They are relative to delta, to the range of the losses, and to
// their magnitude, respectively.
constexpr double alpha_tolerance = 1e-4;
constexpr double loss_range_tolerance = 1e-9;
constexpr double loss_magnitude_tolerance = 16 * epsilon;

// Minimum relative distance between a p-value and delta, so that rounding in a multiplicity
// adjustment cannot move the p-value across delta.
constexpr double delta_separation = 1e-12;

// The distance from `bound` within which a target may disagree with the p-value. Unless
// `bound_method` defines it, it is computed from the minimum and maximum finite losses at the
// required ranks.
double compute_bound_tolerance(const BoundMethod& bound_method, const Sample& sample,
                               double bound) {
  if (const std::optional<double> method_tolerance = bound_method.get_tolerance(sample, bound))
    return *method_tolerance;
  const auto get_loss = [&](Rank rank) { return sample.get_loss_at_rank(rank, Side::upper); };
  const Ranks ranks = bound_method.get_required_ranks();
  const Rank first = find_first_rank(std::max<Rank>(1, ranks.first), ranks.last,
                                     [&](Rank rank) { return get_loss(rank) > -infinity; });
  const Rank end = find_first_rank(first + 1, ranks.last + 1,
                                   [&](Rank rank) { return get_loss(rank) == infinity; });
  const double minimum = get_loss(first);
  const double maximum = get_loss(end - 1);
  if (!std::isfinite(maximum)) return 0;
  const double magnitude =
      std::max({std::abs(minimum), std::abs(maximum), std::numeric_limits<double>::min()});
  return loss_range_tolerance * maximum - loss_range_tolerance * minimum +
         std::max(loss_magnitude_tolerance * magnitude, std::numeric_limits<double>::min());
}

}  // namespace

double compute_checked_p_value(const BoundMethod& bound_method, const Sample& sample,
                               const HypothesisTest& test) {
  if (test.target >= sample.support().support_max) return 0;
  const bool meets_target = test.bound <= test.target;
  // If the search does not converge, delta is a valid p-value when bound <= target, and 1
  // otherwise.
  const double p = try_converge([&] {
                     return bound_method.compute_p_value(sample, test.target);
                   }).value_or(meets_target ? test.delta : 1);
  const bool is_consistent = meets_target ? p <= test.delta * (1 + alpha_tolerance)
                                          : p >= test.delta * (1 - alpha_tolerance);
  if (!is_consistent &&
      (test.is_observed_loss || !(std::abs(test.bound - test.target) <=
                                  compute_bound_tolerance(bound_method, sample, test.bound)))) {
    throw std::logic_error("A p-value contradicts its bound.");
  }
  // Clamp `p` to the side of delta that the bound implies, in case rounding made them disagree.
  return meets_target ? std::min(p, test.delta * (1 - delta_separation))
                      : std::max(p, test.delta * (1 + delta_separation));
}

}  // namespace riskbound
