// The search for the count N that determines the direct bound on CVaR, or its p-value.
#pragma once

#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "bound/error_rates.h"
#include "bound/tail_averages.h"
#include "dirichlet/summary.h"

namespace riskbound {

// The counts N whose tail probability is not yet known to be at most the error rate w(N).
class PendingCounts {
 public:
  explicit PendingCounts(Ranks counts) : first_(counts.first), pending_(counts.size()) {
    std::iota(pending_.begin(), pending_.end(), first_);
  }

  bool empty() const { return pending_.empty(); }
  Ranks get_range() const { return {pending_.front(), pending_.back()}; }

  // The pending count with the largest odds ratio of its upper bound to its error rate. Ties go to
  // the highest count.
  Rank find_max_violation(const std::vector<double>& upper_bounds,
                          const ErrorRates::Alphas& alphas) const {
    std::pair<double, Rank> max_violation{0, pending_.front()};
    for (const Rank count : pending_) {
      max_violation =
          std::max(max_violation, {odds_ratio(upper_bounds[count - first_], alphas(count)), count});
    }
    return max_violation.second;
  }

  // Removes the count `resolved`, and every count whose upper bound is at most its error rate.
  void remove_resolved(Rank resolved, const std::vector<double>& upper_bounds,
                       const ErrorRates::Alphas& alphas) {
    const auto is_resolved = [&](Rank count) {
      return count == resolved ||
             (upper_bounds.empty() ? 1 : upper_bounds[count - first_]) <= alphas(count);
    };
    pending_.erase(std::remove_if(pending_.begin(), pending_.end(), is_resolved), pending_.end());
  }

 private:
  Rank first_;
  std::vector<Rank> pending_;
};

// Calls resolve(count), starting at `count` and continuing with the largest violation, until the
// upper bounds show that every other count's tail probability at `value` is at most its error rate.
// That usually takes one to three calls. `resolve` may update `value` or `alphas`, but only
// upwards, so removed counts stay resolved; it returns false to end the search. Returns the range
// of counts still pending, or std::nullopt if there are none or `resolve` ended the search.
template <typename Resolve>
std::optional<Ranks> resolve_counts(TailAverages& averages, Ranks counts, Rank count,
                                    const double& value, const ErrorRates::Alphas& alphas,
                                    const Resolve& resolve) {
  constexpr int max_rounds = 8;
  PendingCounts pending(counts);
  for (int round = 0; round < max_rounds; ++round) {
    if (!resolve(count)) return std::nullopt;
    const std::vector<double>& upper_bounds =
        averages.compute_upper_bounds(value, count, pending.get_range());
    pending.remove_resolved(count, upper_bounds, alphas);
    if (pending.empty()) return std::nullopt;
    if (upper_bounds.empty()) break;
    count = pending.find_max_violation(upper_bounds, alphas);
  }
  return pending.get_range();
}

}  // namespace riskbound
