// Among distributions of equal mean, both indices increase in the convex order. Let `low` and
// `high` be the band's limits on the quantile function. For each mean, the most dispersed quantile
// function equals `low` up to a switch level and `high` above it; the least dispersed is a constant
// clamped between them. Each extremum is therefore a one-dimensional search, with at most one
// stationary point between two knots, which has a closed form.
#include "risk/dispersion.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "numeric/tasks.h"

namespace riskbound {
namespace {

constexpr double dispersion_tolerance = 1e-9;

// A band's steps are merged over at most this times sqrt(d) ranks, at a distance of d ranks from
// the nearer end of the sample. That widens a margin of error by about 0.3%, and leaves a sixth of
// the steps of a million observations. No step is merged below 32,768 observations.
constexpr double merged_ranks_per_sqrt_rank = 1. / 64;

// Integrals of a quantile function Q over a range of levels u: `mean` of Q(u), and `spread` of (2 u
// - 1) Q(u) for Gini or of the utility of Q(u) for Atkinson.
struct DispersionIntegrals {
  double mean = 0;
  double spread = 0;

  DispersionIntegrals operator+(const DispersionIntegrals& other) const {
    return {mean + other.mean, spread + other.spread};
  }
};

class DispersionIndex {
 public:
  // Values are divided by `scale_`, the mean of `steps`, so that their powers do not overflow or
  // underflow.
  DispersionIndex(const Dispersion& risk, const QuantileSteps& steps)
      : is_gini_(risk.index == Dispersion::Index::gini), power_(1 - risk.aversion) {
    double from = 0;
    for (const Step& step : steps) {
      if (step.value < infinity) scale_ += step.value * (step.cumulative_level - from);
      from = step.cumulative_level;
    }
    if (scale_ == 0) scale_ = 1;
  }

  // Returns the integrals of the constant `value` over the levels from `from` to `to`.
  DispersionIntegrals integrate_step(double value, double from, double to) const {
    if (to <= from) return {};
    const double mean = value / scale_ * (to - from);
    return {mean, is_gini_ ? mean * (from + to - 1) : compute_utility(value) * (to - from)};
  }

  DispersionIntegrals integrate_step(const QuantileSteps& steps, std::size_t index) const {
    return integrate_step(steps[index].value, index == 0 ? 0 : steps[index - 1].cumulative_level,
                          steps[index].cumulative_level);
  }

  double evaluate(const DispersionIntegrals& totals) const {
    if (totals.mean == 0) return 0;
    if (is_gini_) return totals.spread / totals.mean;
    const double log_equivalent =
        power_ == 0 ? totals.spread : std::log1p(std::max(-1., power_ * totals.spread)) / power_;
    return 1 - std::exp(log_equivalent) / totals.mean;
  }

  // Returns the switch level, from the value `low` to the value `high`, at which the index is
  // stationary. `totals` are the integrals for a switch at level `at`.
  double find_stationary_switch(const DispersionIntegrals& totals, double at, double low,
                                double high) const {
    const double slope = (low - high) / scale_;
    if (is_gini_) {
      const double excess = totals.spread - (2 * at - 1) * totals.mean;
      return at + excess / (totals.mean + std::sqrt(totals.mean * totals.mean + slope * excess));
    }
    const double utility_difference = compute_utility(low) - compute_utility(high);
    return at + (slope * (1 + power_ * totals.spread) - utility_difference * totals.mean) /
                    (utility_difference * slope * (1 - power_));
  }

  // Returns the constant at which the index is stationary, if it covers levels of total length
  // `width` and `outside` holds the integrals over the other levels. Returns 0 for the Gini index,
  // which has no such point.
  double find_stationary_constant(const DispersionIntegrals& outside, double width) const {
    if (is_gini_) return 0;
    return scale_ *
           std::pow((1 - width + power_ * outside.spread) / outside.mean, 1 / (power_ - 1));
  }

  // Element i of the result holds the integrals over steps[i] and all later steps.
  std::vector<DispersionIntegrals> compute_suffix_sums(const QuantileSteps& steps) const {
    std::vector<DispersionIntegrals> totals(steps.size() + 1);
    for (std::size_t index = steps.size(); index-- > 0;)
      totals[index] = totals[index + 1] + integrate_step(steps, index);
    return totals;
  }

 private:
  double compute_utility(double value) const {
    const double logarithm = std::log(value / scale_);
    return power_ == 0 ? logarithm : std::expm1(power_ * logarithm) / power_;
  }

  bool is_gini_;
  double power_;
  double scale_ = 0;
};

}  // namespace

QuantileSteps compute_quantile_steps(const StepQuantileFunction& quantile_function,
                                     const Sample& sample) {
  const Support support = sample.support();
  const double sign = sample.metadata().negated ? -1 : 1;
  QuantileSteps steps;
  const auto add_step = [&](double value, double cumulative_level) {
    if (cumulative_level > (steps.empty() ? 0 : steps.back().cumulative_level))
      steps.emplace_back() = {value, cumulative_level};
  };
  add_step(support.support_min, quantile_function.cumulative_level(0));
  const Side side = quantile_function.side();
  const SortedSample& losses = sample.losses(side);
  const Rank n = sample.n();
  const Rank end = losses.get_record_index(n) + 1;
  const auto find_last_tie = [&](Rank record) {
    while (record + 1 < end && losses.value(record + 1) == losses.value(record)) ++record;
    return record;
  };
  if (side == Side::estimate) steps.reserve(end + 2);
  for (Rank first = 0, rank = 0; first < end;) {
    const double max_rank_count =
        side == Side::estimate
            ? 0
            : merged_ranks_per_sqrt_rank * std::sqrt(real(std::min(rank, n - rank)));
    Rank last = find_last_tie(first);
    if (const Rank max_rank = rank + static_cast<Rank>(max_rank_count);
        losses.last_rank(last) < max_rank) {
      // The step ends before the ties of the first loss beyond `max_rank`, which is below `n`.
      Rank next = losses.get_record_index(max_rank + 1);
      while (losses.value(next - 1) == losses.value(next)) --next;
      last = next - 1;
    }
    rank = losses.last_rank(last);
    // A merged step takes the value that widens the band.
    add_step(losses.value(side == Side::upper ? last : first),
             quantile_function.cumulative_level(rank));
    first = last + 1;
  }
  add_step(support.support_max, 1);
  double from = 0;
  for (Step& step : steps) {
    const double cumulative_level = sign > 0 ? step.cumulative_level : 1 - from;
    from = step.cumulative_level;
    step = {std::max(0., sign * step.value), cumulative_level};
  }
  if (sign < 0) std::reverse(steps.begin(), steps.end());
  return steps;
}

double dispersion(const Dispersion& risk, const QuantileSteps& steps) {
  if (steps.back().value == infinity) return 1;
  const DispersionIndex index(risk, steps);
  DispersionIntegrals totals;
  for (std::size_t step = steps.size(); step-- > 0;)
    totals = totals + index.integrate_step(steps, step);
  return std::clamp(index.evaluate(totals), 0., 1.);
}

namespace {

double maximise_dispersion(const Dispersion& risk, const QuantileSteps& low,
                           const QuantileSteps& high) {
  // If `high` is unbounded or `low` is 0 everywhere, an arbitrarily small proportion of the
  // population can hold the whole total, so the supremum is 1 unless `high` is 0 too.
  if (high.back().value == infinity || low.back().value == 0) return high.back().value > 0 ? 1 : 0;
  const DispersionIndex index(risk, low);
  const std::vector<DispersionIntegrals> suffix_sums = index.compute_suffix_sums(high);
  double maximum = 0;
  DispersionIntegrals prefix_sum;
  double from = 0;
  for (std::size_t i = 0, j = 0; i < low.size() && j < high.size();) {
    if ((i + j) % (1 << 16) == 0) poll_interrupt();
    const double to = std::min(low[i].cumulative_level, high[j].cumulative_level);
    const auto integrate_with_switch = [&](double level) {
      return prefix_sum + index.integrate_step(low[i].value, from, level) +
             index.integrate_step(high[j].value, level, high[j].cumulative_level) +
             suffix_sums[j + 1];
    };
    const DispersionIntegrals start = integrate_with_switch(from);
    maximum = std::max(maximum, index.evaluate(start));
    const double level = index.find_stationary_switch(start, from, low[i].value, high[j].value);
    if (level > from && level < to)
      maximum = std::max(maximum, index.evaluate(integrate_with_switch(level)));
    prefix_sum = prefix_sum + index.integrate_step(low[i].value, from, to);
    from = to;
    if (low[i].cumulative_level == to) ++i;
    if (high[j].cumulative_level == to) ++j;
  }
  return std::min(1., std::max(maximum, index.evaluate(prefix_sum)) + dispersion_tolerance);
}

double minimise_dispersion(const Dispersion& risk, const QuantileSteps& low,
                           const QuantileSteps& high) {
  if (low.back().value <= high.front().value || low.back().value == infinity) return 0;
  const DispersionIndex index(risk, low);
  const std::vector<DispersionIntegrals> suffix_sums = index.compute_suffix_sums(low);
  double minimum = 1;
  DispersionIntegrals prefix_sum;
  double from = 0;  // `high` <= `constant` up to this level
  double to = 0;    // `low` > `constant` above this level
  double constant = high.front().value;
  for (std::size_t i = 0, j = 0; i < low.size();) {
    if ((i + j) % (1 << 16) == 0) poll_interrupt();
    for (; i < low.size() && low[i].value <= constant; ++i) to = low[i].cumulative_level;
    for (; j < high.size() && high[j].value <= constant; from = high[j++].cumulative_level) {
      prefix_sum = prefix_sum + index.integrate_step(high, j);
    }
    const DispersionIntegrals outside = prefix_sum + suffix_sums[i];
    const auto evaluate_clamped = [&](double value) {
      return index.evaluate(outside + index.integrate_step(value, from, to));
    };
    minimum = std::min(minimum, evaluate_clamped(constant));
    const double next = std::min(i < low.size() ? low[i].value : constant,
                                 j < high.size() ? high[j].value : infinity);
    const double stationary = index.find_stationary_constant(outside, to - from);
    if (stationary > constant && stationary < next)
      minimum = std::min(minimum, evaluate_clamped(stationary));
    constant = next;
  }
  return std::max(0., minimum - dispersion_tolerance);
}

}  // namespace

double compute_dispersion_limit(const Dispersion& risk, const Band& band, const Sample& sample,
                                Side side) {
  if (band.sides != 2) throw std::logic_error("Dispersion needs a two-sided band.");
  QuantileSteps low = compute_quantile_steps(StepQuantileFunction(band, Side::lower), sample);
  QuantileSteps high = compute_quantile_steps(StepQuantileFunction(band, Side::upper), sample);
  if (sample.metadata().negated) std::swap(low, high);
  return side == Side::upper ? maximise_dispersion(risk, low, high)
                             : minimise_dispersion(risk, low, high);
}

}  // namespace riskbound
