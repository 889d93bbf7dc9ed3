// The direct bound on CVaR: the maximum, over each plausible count N of observations in the tail,
// of Gaffke's bound on the N largest losses at error rate w(N). vignette("direct") has the proof.
#include <cmath>
#include <map>
#include <mutex>
#include <queue>
#include <tuple>
#include <utility>

#include "bound/bound_method.h"
#include "bound/error_rates.h"
#include "bound/pending_counts.h"
#include "numeric/search.h"

namespace riskbound {
namespace {

// Maximizes term(N, N) over N in `counts` by best-first branch and bound. Returns the greater of
// that maximum and `incumbent`, or a value above it by at most get_tolerance(incumbent), where
// `incumbent` rises to the largest term evaluated. Requires term(first, last) >= term(N, N) for
// first <= N <= last.
template <typename Term, typename Tolerance>
double maximize_over_counts(Ranks counts, double incumbent, const Term& term,
                            const Tolerance& get_tolerance) {
  struct Node {
    double upper_bound;
    Ranks counts;

    bool operator<(const Node& other) const { return upper_bound < other.upper_bound; }
  };
  std::priority_queue<Node> queue;
  const auto push_node = [&](Rank first, Rank last) {
    queue.push({term(first, last), {first, last}});
  };
  push_node(counts.first, counts.last);
  double stopping_value = incumbent;
  for (int round = 1; queue.top().counts.size() > 1 && queue.top().upper_bound > stopping_value;
       ++round) {
    const Ranks top_counts = queue.top().counts;
    const Rank middle = top_counts.first + (top_counts.last - top_counts.first) / 2;
    queue.pop();
    push_node(top_counts.first, middle);
    push_node(middle + 1, top_counts.last);
    // Tied losses make many terms equal, so only a higher `incumbent` can end the search early.
    if (round % 16 == 0) {
      incumbent = std::max(incumbent, term(middle, middle));
      stopping_value = incumbent + get_tolerance(incumbent);
    }
  }
  return std::max(incumbent, queue.top().upper_bound);
}

// A thread-safe cache of results for samples whose losses from rank `first` on take only one value
// other than support_max, such as 0/1 losses. Such samples recur when there are many. For any other
// sample, `compute` is always called.
class TwoValueCache {
 public:
  template <typename Compute>
  double get_or_compute(const SortedSample& losses, Rank first, double support_max, double target,
                        const Compute& compute) {
    const double low_value = losses.at_rank(first);
    const Rank low_count = losses.count_up_to(low_value);
    if (low_count < losses.n() && losses.at_rank(low_count + 1) < support_max) return compute();
    const Key key{low_value, low_count, support_max, target};
    std::unique_lock<std::mutex> lock(mutex_);
    if (const auto cached = results_.find(key); cached != results_.end()) return cached->second;
    lock.unlock();
    const double result = compute();
    lock.lock();
    return results_[key] = result;
  }

 private:
  using Key = std::tuple<double, Rank, double, double>;

  std::mutex mutex_;
  std::map<Key, double> results_;
};

// The counts N in `counts` for which none of the N largest losses is -Inf. An average that includes
// -Inf is -Inf, so the other counts cannot attain the maximum.
Ranks get_finite_counts(const SortedSample& sample, Ranks counts) {
  const auto is_infinite = [&](Rank count) {
    return sample.at_rank(sample.n() + 1 - count) == -infinity;
  };
  return {counts.first, find_first_rank(counts.first, counts.last + 1, is_infinite) - 1};
}

class CountConditionalBound : public BoundMethod {
 public:
  CountConditionalBound(TailMean risk, const BoundParameters& parameters)
      : n_(parameters.n), beta_(risk.from) {
    // beta^n is the probability that the tail holds no observation. If it reaches the target alpha,
    // error_rates_ stays empty and the bound is support_max.
    if (std::pow(beta_, real(n_)) >= ErrorRates::get_target_alpha(n_, parameters.delta)) return;
    error_rates_.emplace(n_, beta_, parameters.delta);
    for (const double alpha : error_rates_->calibrated().tabulated)
      z_scores_.push_back(compute_upper_normal_quantile(std::clamp(alpha, 1e-50, 1 - epsilon)));
  }

  Ranks get_required_ranks() const override {
    return {error_rates_ ? std::max<Rank>(1, n_ + 1 - get_last_count()) : n_, n_ + 1};
  }

  double compute_limit(const Sample& sample) const override {
    const SortedSample& losses = sample.losses(Side::upper);
    const double support_max = sample.support().support_max;
    if (support_max == infinity || !error_rates_ ||
        error_rates_->calibrated().first > get_last_count())
      return support_max;
    return limit_cache_.get_or_compute(losses, n_ + 1 - get_last_count(), support_max, 0,
                                       [&] { return search_limit(losses, support_max); });
  }

  double compute_p_value(const Sample& sample, double target) const override {
    const SortedSample& losses = sample.losses(Side::upper);
    const double support_max = sample.support().support_max;
    if (support_max == infinity || !error_rates_) return 1;
    return p_value_cache_.get_or_compute(
        losses, n_ + 1 - get_last_count(), support_max, target,
        [&] { return search_target_p_value(losses, support_max, target); });
  }

 private:
  Rank get_last_count() const { return error_rates_->counts().last; }

  // The approximate mode of Binomial(n, 1 - beta), clamped to `counts`.
  Rank get_modal_count(Ranks counts) const {
    return std::clamp(static_cast<Rank>(real(n_) * (1 - beta_)), counts.first, counts.last);
  }

  double search_limit(const SortedSample& losses, double support_max) const {
    const ErrorRates::Alphas& alphas = error_rates_->calibrated();
    const Ranks counts = get_finite_counts(losses, {alphas.first, get_last_count()});
    if (counts.size() <= 0) return -infinity;
    TailAverages averages(losses, counts, support_max);
    double bound = -infinity;
    std::optional<Ranks> pending = counts;
    if (error_rates_->has_few_counts()) {
      if (const auto max_quantile = averages.compute_max_quantile(alphas.tabulated))
        return *max_quantile;
      pending = resolve_counts(averages, counts, averages.approximate_max_count(z_scores_), bound,
                               alphas, [&](Rank count) {
                                 bound = std::max(bound, averages.compute_quantile(
                                                             count, alphas.recompute_alpha(count)));
                                 return bound < support_max;
                               });
    }
    if (!pending) return bound;
    const double minimum = losses.at_rank(n_ + 1 - counts.last);
    return maximize_over_counts(
        *pending, bound,
        [&](Rank first, Rank last) {
          return averages.compute_quantile(first, alphas.recompute_alpha(last));
        },
        [&](double incumbent) {
          return std::min(2e-10 * (support_max - minimum), 1e-4 * (incumbent - minimum));
        });
  }

  // The smallest total error rate at which the bound is at most `target`, in the family of error
  // rates that was fixed at delta.
  double search_target_p_value(const SortedSample& losses, double support_max,
                               double target) const {
    constexpr double min_critical_value = 1e-50;
    // An error rate just below 1 has few significant digits in its complement, so the critical
    // value is capped and multiplied by safety_factor.
    constexpr double max_critical_value = 0.9;
    constexpr double safety_factor = 1 + 1e-6;
    const Ranks counts = get_finite_counts(losses, error_rates_->counts());
    if (counts.size() <= 0) return error_rates_->compute_alphas(min_critical_value).total;

    TailAverages averages(losses, counts, support_max);
    const auto compute_required_critical_value = [&](Rank first, Rank last) {
      const double tail = std::max(min_tail, averages.compute_tail(first, target));
      return std::max(min_critical_value, error_rates_->compute_critical_value(last, tail));
    };
    double critical_value = 0;
    ErrorRates::Alphas alphas{};
    const auto raise_critical_value = [&](double value) {
      if (value > critical_value && value <= max_critical_value)
        alphas = error_rates_->compute_alphas(value * safety_factor);
      critical_value = std::max(critical_value, value);
      return critical_value <= max_critical_value;
    };
    std::optional<Ranks> pending = counts;
    if (error_rates_->has_few_counts()) {
      const std::vector<double>& upper_bounds =
          averages.compute_upper_bounds(target, get_modal_count(counts), counts);
      const Rank start = upper_bounds.empty() ? get_modal_count(counts)
                                              : PendingCounts(counts).find_max_violation(
                                                    upper_bounds, error_rates_->calibrated());
      pending = resolve_counts(averages, counts, start, target, alphas, [&](Rank count) {
        return raise_critical_value(compute_required_critical_value(count, count));
      });
    }
    if (pending) {
      raise_critical_value(maximize_over_counts(
          *pending, critical_value, compute_required_critical_value,
          [&](double incumbent) { return incumbent > max_critical_value ? 1 : 1e-7 * incumbent; }));
    }
    return critical_value > max_critical_value ? 1 : std::min(1., alphas.total);
  }

  Rank n_;
  double beta_;
  std::optional<ErrorRates> error_rates_;
  std::vector<double> z_scores_;  // upper normal quantiles of the tabulated error rates
  mutable TwoValueCache limit_cache_;
  mutable TwoValueCache p_value_cache_;
};

}  // namespace

BoundMethodPointer make_count_conditional_bound(TailMean risk, const BoundParameters& parameters) {
  return std::make_unique<CountConditionalBound>(risk, parameters);
}

}  // namespace riskbound
