// An upper limit on a difference of CVaRs: the maximum, over (s, t) in the product of the two
// quantile intervals, of the upper limit on the mean of s - t + (max(U - s, 0) - max(V - t, 0)) /
// (1 - level).
#include "numeric/branch_and_bound.h"
#include "pair/active_units.h"
#include "reduction/interval_mean.h"
#include "reduction/linear_pools.h"

namespace riskbound {
namespace {

// Pooling adds about 0.4% to a margin of error, which the search tolerance then gives back.
constexpr double pooled_search_tolerance = 0.6 * search_tolerance;

// A box that the screening test does not prune is also given the full test if its width is at most
// this fraction of the domain's. Splitting a wider box is faster.
constexpr double full_test_width_fraction = 1. / 24;

// The number of step sizes in the search for a starting point.
constexpr int start_step_count = 4;

struct QuantileBox {
  Interval s;
  Interval t;

  static QuantileBox at(double s, double t) { return {{s, s}, {t, t}}; }
  double width() const { return std::max(s.width(), t.width()); }
};

// The search problem for bound_maximum_by_testing(). Test values and limits are divided by `scale`,
// a power of two, so that their squares neither overflow nor underflow.
class DifferenceSearch {
 public:
  DifferenceSearch(const Pair& pair, const Quantiles& quantiles, const MeanTest& test, double delta,
                   double scale)
      : test_(test),
        delta_(delta),
        scale_(scale),
        support_max_(pair.support.support_max),
        tail_probability_(1 - quantiles.level),
        domain_{quantiles.u, quantiles.v},
        pools_({0, 0}, get_parameters(domain_.s.low, domain_.t.low),
               (support_max_ - std::min(domain_.s.low, domain_.t.low)) / scale / tail_probability_,
               delta) {
    collect_units(pair);
    for (const LinearUnit& unit : units_) {
      shared_.counts.push_back(unit.count);
      if (pair.is_weighted()) shared_.weights.push_back(unit.weight);
    }
  }

  double compute_limit() const {
    return bound_maximum_by_testing(domain_, *this, [&] { return find_start(); }).high;
  }

  double upper_bound(const QuantileBox& box) const {
    return test_.compute_limit(compute_unit_statistics(box), delta_);
  }

  double p_value_ratio(const QuantileBox& box, double level) const {
    const bool is_wide = box.width() > full_test_width_fraction * domain_.width();
    const MeanTest& test = is_wide ? test_.get_screening_test() : test_;
    return test.compute_screened_p_value(compute_unit_statistics(box), level, delta_) / delta_;
  }

  std::vector<QuantileBox> split(const QuantileBox& box) const {
    // A tangent at the midpoint of box.t is as accurate as one at the end of half that interval.
    const double t_width = box.t.width() / (test_.is_monotone_in_support_max() ? 2 : 1);
    if (box.s.is_splittable() && (box.s.width() >= t_width || !box.t.is_splittable())) {
      return {{{box.s.low, box.s.midpoint()}, box.t}, {{box.s.midpoint(), box.s.high}, box.t}};
    }
    if (!box.t.is_splittable()) return {};
    return {{box.s, {box.t.low, box.t.midpoint()}}, {box.s, {box.t.midpoint(), box.t.high}}};
  }

  // The test values are convex in s, so the maximum is usually at an endpoint of domain_.s.
  QuantileBox centre(const QuantileBox& box) const {
    const double s = box.s.low == domain_.s.low     ? box.s.low
                     : box.s.high == domain_.s.high ? box.s.high
                                                    : box.s.midpoint();
    return QuantileBox::at(s, box.t.midpoint());
  }

  Evaluation evaluate_point(const QuantileBox& point) const {
    const UnitStatistics point_statistics = compute_unit_statistics(point);
    const double limit = test_.compute_limit(point_statistics, delta_);
    const double tolerance =
        point_statistics.spread.maximum > 0 ? pooled_search_tolerance : search_tolerance;
    return {limit, limit + tolerance * (limit - compute_weighted_mean(point_statistics))};
  }

 private:
  using Records = std::vector<Clusters::Record>;

  // The scaled excess of `loss` over `from`, divided by tail_probability_.
  double scale_excess(double loss, double from) const {
    return (loss - from) * (1 / scale_) * (1 / tail_probability_);
  }

  Parameters get_parameters(double s, double t) const {
    return {scale_excess(domain_.s.high, s), scale_excess(t, domain_.t.high)};
  }

  // Fills `units_` and `active_`. A loss at or above its quantile's interval adds a term that is
  // linear in get_parameters(). Units with a loss inside an interval are active, and come first.
  void collect_units(const Pair& pair) {
    struct Coefficients {
      std::array<double, 2> slopes;
      double intercept;
    };
    std::vector<Coefficients> coefficients(pair.units);
    const auto split_records = [&](const Records& records, double high, std::size_t model) {
      poll_interrupt();
      Records nonlinear;
      for (const Clusters::Record& record : records) {
        if (record.loss < high) {
          nonlinear.push_back(record);
          continue;
        }
        const double excess = record.row_weight * scale_excess(record.loss, high);
        coefficients[record.unit].slopes[model] += record.row_weight;
        coefficients[record.unit].intercept += model == 0 ? excess : -excess;
      }
      return nonlinear;
    };
    const auto make_unit = [&](int unit) -> LinearUnit {
      return {pair.count(unit), pair.weight(unit), coefficients[unit].slopes,
              coefficients[unit].intercept};
    };
    Records u = split_records(pair.u.records, domain_.s.high, 0);
    Records v = split_records(pair.v.records, domain_.t.high, 1);
    std::vector<int> linear_units;
    // Without weights, the units outside both tails are identical.
    LinearUnit outside{0, 1, {0, 0}, 0};
    active_ = select_active_units(pair.units, std::move(u), std::move(v), [&](int unit) {
      const std::array<double, 2>& slopes = coefficients[unit].slopes;
      if (pair.is_weighted() || slopes[0] > 0 || slopes[1] > 0) {
        linear_units.push_back(unit);
      } else {
        outside.count += pair.count(unit);
      }
    });
    for (const int unit : active_.units) units_.push_back(make_unit(unit));
    const auto visit_units = [&](const auto& function) {
      if (outside.count > 0) function(outside);
      for (const int unit : linear_units) {
        poll_interrupt_at(unit);
        function(make_unit(unit));
      }
    };
    if (linear_units.size() >= LinearPools::min_unit_count) {
      pools_.pool_units(visit_units, units_);
    } else {
      visit_units([&](const LinearUnit& unit) { units_.push_back(unit); });
    }
  }

  // Approximates the point with the largest limit, by a compass search for the largest p-value at
  // the limit of the domain's centre.
  QuantileBox find_start() const {
    const double level = upper_bound(QuantileBox::at(domain_.s.midpoint(), domain_.t.midpoint()));
    QuantileBox start = centre(domain_);
    double max_p_value = -infinity;
    const auto try_point = [&](double s, double t) {
      if (t < domain_.t.low || t > domain_.t.high) return false;
      poll_interrupt();
      const QuantileBox point = QuantileBox::at(s, t);
      const double p_value =
          test_.get_screening_test().compute_p_value(compute_unit_statistics(point), level, delta_);
      if (!(p_value > max_p_value)) return false;
      max_p_value = p_value;
      start = point;
      return true;
    };
    for (const double s : domain_.s.endpoints()) try_point(s, domain_.t.midpoint());
    double step = domain_.t.width() / 4;
    for (int index = 0; index < start_step_count && step > 0; ++index, step /= 2) {
      if (!try_point(start.s.low, start.t.low - step)) try_point(start.s.low, start.t.low + step);
    }
    return start;
  }

  // For each active unit, the mean over `records` of 1(loss > cutoff) * scale_excess(loss, from).
  std::vector<double> compute_mean_excesses(const Records& records, double from,
                                            double cutoff) const {
    std::vector<double> sums(active_.units.size());
    for (const Clusters::Record& record : records) {
      sums[record.unit] +=
          record.row_weight * scale_excess(record.loss > cutoff ? record.loss : from, from);
    }
    return sums;
  }

  // Test values at the vertices of `box`, of an upper bound that is affine in (s, t). The function
  // is convex in s, so it is at most its chord, and concave in t, so it is at most its tangent at
  // `tangent_point`. The tangent replaces max(V - t, 0) by 1(V > tangent_point) * (V - t), which is
  // negative for V between `tangent_point` and t.
  UnitStatistics compute_unit_statistics(const QuantileBox& box) const {
    // A tangent at box.t.high does not increase the test values' support_max. The betting test
    // needs that, because a larger support_max can increase its e-value.
    const double tangent_point = test_.is_monotone_in_support_max() ? box.t.midpoint() : box.t.high;
    UnitStatistics unit_statistics = shared_;
    unit_statistics.vertices.reserve(4);
    std::vector<std::pair<double, std::vector<double>>> v_excesses;
    for (const double t : box.t.endpoints())
      v_excesses.emplace_back(t, compute_mean_excesses(active_.v, t, tangent_point));
    std::vector<Parameters> points;
    for (const double s : box.s.endpoints()) {
      const std::vector<double> u = compute_mean_excesses(active_.u, s, s);
      for (const auto& [t, v] : v_excesses) {
        poll_interrupt();
        const Parameters point = get_parameters(s, t);
        points.push_back(point);
        const double offset = (s - t) / scale_;
        TestValues test_values{
            std::vector<double>(units_.size()),
            (s - t + (support_max_ - s + std::max(t - tangent_point, 0.)) / tail_probability_) /
                scale_,
            offset + pools_.compute_pivot(point)};
        for (std::size_t index = 0; index < units_.size(); ++index)
          test_values.values[index] = offset + units_[index].evaluate(point);
        for (std::size_t index = 0; index < u.size(); ++index)
          test_values.values[index] += u[index] - v[index];
        unit_statistics.vertices.push_back(std::move(test_values));
      }
    }
    pools_.set_spreads(points, 1, unit_statistics);
    return unit_statistics;
  }

  static double compute_weighted_mean(const UnitStatistics& unit_statistics) {
    double sum = 0;
    double total = 0;
    for (std::size_t index = 0; index < unit_statistics.counts.size(); ++index) {
      const double mass = unit_statistics.counts[index] *
                          (unit_statistics.weights.empty() ? 1 : unit_statistics.weights[index]);
      total += mass;
      sum += mass * unit_statistics.vertices[0].values[index];
    }
    return sum / total;
  }

  const MeanTest& test_;
  double delta_;
  double scale_;
  double support_max_;
  double tail_probability_;
  QuantileBox domain_;
  LinearPools pools_;
  ActiveUnits active_;
  std::vector<LinearUnit> units_;
  UnitStatistics shared_;  // the counts and weights of `units_`
};

}  // namespace

double bound_tail_mean_difference(const Pair& pair, const Quantiles& quantiles,
                                  const MeanTest& test, double delta) {
  // A CVaR lies between the quantile at its level and support_max.
  const double trivial_limit = subtract_rounding_up(pair.support.support_max, quantiles.v.low);
  // An upper bound on the magnitude of any unscaled test value, and of any difference of two.
  const double magnitude = 8 *
                           (pair.support.support_max - std::min(quantiles.u.low, quantiles.v.low)) /
                           (1 - quantiles.level);
  if (!std::isnormal(magnitude)) return trivial_limit;
  const double scale = std::ldexp(1, std::ilogb(magnitude));
  const double limit = DifferenceSearch(pair, quantiles, test, delta, scale).compute_limit();
  return std::min(trivial_limit, limit * scale + pair.get_rounding_tolerance() * magnitude);
}

}  // namespace riskbound
