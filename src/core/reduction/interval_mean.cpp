#include "reduction/interval_mean.h"

#include <cmath>

#include "numeric/branch_and_bound.h"
#include "numeric/distributions.h"
#include "reduction/ramp_statistics.h"

namespace riskbound {
namespace {

// From this many units a box is costly enough to justify screening it, and choosing a start. The
// units of a clustered sample cost more, since fewer of them can be pooled.
constexpr Rank min_screened_units = 5000;
constexpr Rank min_screened_clusters = 128;

// A limit that needs more boxes than this to compare with a cutoff is very close to it.
constexpr std::size_t max_compared_boxes = 256;

double get_minimum_loss(const Sample& sample) {
  return sample.is_clustered() ? sample.clusters(Side::upper).get_sorted_records().front().loss
                               : sample.losses(Side::upper).at_rank(1);
}

}  // namespace

// A rectangle of candidate values for the quantiles at `from` and `to`.
struct IntervalMeanLimit::Box {
  Interval lower_quantile;
  Interval upper_quantile;

  // If the intervals overlap, no single affine function dominates the clamped loss on the box, and
  // the only bound on the risk is upper_quantile.high.
  bool overlaps() const { return lower_quantile.high > upper_quantile.low; }

  Box centre() const {
    const double s = lower_quantile.midpoint();
    const double t = std::max(s, upper_quantile.midpoint());
    return {{s, s}, {t, t}};
  }
};

// The confidence region for the two quantiles in one sample, and the unit statistics and p-value
// for any box within it.
class IntervalMeanLimit::Search {
 public:
  Search(const IntervalMeanLimit& owner, const Sample& sample)
      : owner_(owner),
        is_costly_(owner.n_ >=
                   (sample.is_clustered() ? min_screened_clusters : min_screened_units)) {
    const double support_max = sample.support().support_max;
    const auto compute_interval = [&](const QuantileInterval& limits) {
      return Interval{limits.low(sample), limits.high(sample)};
    };
    root_box_.upper_quantile = owner.upper_quantile_ ? compute_interval(*owner.upper_quantile_)
                                                     : Interval{support_max, support_max};
    if (owner.lower_quantile_) {
      root_box_.lower_quantile = compute_interval(*owner.lower_quantile_);
      root_box_.lower_quantile.high =
          std::min(root_box_.lower_quantile.high, root_box_.upper_quantile.high);
    } else {
      // With from == 0, clamp at the minimum loss: that changes no loss, and for an upper quantile
      // below it the bound increases with that quantile.
      const double minimum = std::min(get_minimum_loss(sample), root_box_.upper_quantile.high);
      root_box_.lower_quantile = {minimum, minimum};
    }
    root_box_.upper_quantile.low =
        std::max(root_box_.upper_quantile.low, root_box_.lower_quantile.low);
    // The factor 4 prevents overflow in sums of the endpoints.
    const double magnitude =
        std::max(std::abs(root_box_.lower_quantile.low), std::abs(root_box_.upper_quantile.high));
    is_finite_ = std::isfinite(4 * magnitude / (owner.to_ - owner.from_));
    rounding_error_ = get_rounding_tolerance(sample) * magnitude / (owner.to_ - owner.from_);
    if (get_trivial_limit()) return;
    value_scale_ = std::ldexp(
        1., std::max(std::ilogb(magnitude), std::numeric_limits<double>::min_exponent + 64));
    ramp_statistics_.emplace(
        sample, LossRange{root_box_.lower_quantile.low, root_box_.upper_quantile.high},
        LossRange{root_box_.lower_quantile.high, root_box_.upper_quantile.low}, owner.delta_);
  }

  const Box& root_box() const { return root_box_; }
  bool is_costly() const { return is_costly_; }
  // Unit statistics are divided by this scale, so that their squares do not overflow or underflow.
  double value_scale() const { return value_scale_; }
  double get_limit_tolerance() const { return rounding_error_; }

  // Returns the limit if no search is needed, and otherwise nullopt. The risk never exceeds the
  // upper quantile.
  std::optional<double> get_trivial_limit() const {
    const double maximum = root_box_.upper_quantile.high;
    if (!owner_.lower_quantile_ && root_box_.lower_quantile.low == -infinity && maximum < infinity)
      return -infinity;
    return !is_finite_ || root_box_.lower_quantile.low >= maximum ? std::optional(maximum)
                                                                  : std::nullopt;
  }

  // Returns the statistics for the vertices of `box`. On the box, the clamped loss is bounded above
  // by a function that is affine in both quantiles: the chord in the lower quantile, and the
  // tangent at upper_quantile.low in the upper one.
  UnitStatistics compute_unit_statistics(const Box& box) const {
    std::vector<Ramp> ramps;
    ramps.reserve(4);
    for (const double floor : box.lower_quantile.endpoints()) {
      for (const double cap : box.upper_quantile.endpoints())
        ramps.push_back({floor, box.upper_quantile.low, cap});
    }
    UnitStatistics unit_statistics = (*ramp_statistics_)(ramps);
    const double scale = 1 / (owner_.to_ - owner_.from_) / value_scale_;
    for (std::size_t index = 0; index < ramps.size(); ++index) {
      const double offset = owner_.from_ * ramps[index].floor + (1 - owner_.to_) * ramps[index].cap;
      TestValues& test_values = unit_statistics.vertices[index];
      for (double& value : test_values.values) value = (value - offset) * scale;
      test_values.support_max = (test_values.support_max - offset) * scale;
      test_values.pivot = (test_values.pivot - offset) * scale;
    }
    unit_statistics.spread = unit_statistics.spread.times(scale);
    return unit_statistics;
  }

  // Returns an upper bound over `box` on the p-value of the null hypothesis risk > `target`. It is
  // tightest for p-values near `delta`.
  double compute_p_value(const Box& box, double target, double delta,
                         bool is_screened = false) const {
    if (box.upper_quantile.high <= target) return 0;
    if (box.overlaps()) return 1;
    const UnitStatistics unit_statistics = compute_unit_statistics(box);
    const double mean = (target - rounding_error_) / value_scale_;
    return is_screened || is_costly_
               ? owner_.test_.compute_screened_p_value(unit_statistics, mean, delta)
               : owner_.test_.compute_p_value(unit_statistics, mean, delta);
  }

  // Bisects `box` in the dimension in which the statistics vary more. Returns no boxes if neither
  // dimension can be split.
  std::vector<Box> split(const Box& box) const {
    const auto compute_variation = [](Interval range, double level) {
      return range.is_splittable() ? (range.high - range.low) * std::sqrt(level * (1 - level)) : 0;
    };
    const double lower_variation = compute_variation(box.lower_quantile, owner_.from_);
    const double upper_variation = compute_variation(box.upper_quantile, owner_.to_);
    if (lower_variation == 0 && upper_variation == 0) return {};
    std::vector<Box> parts(2, box);
    Interval Box::*dimension =
        lower_variation > upper_variation ? &Box::lower_quantile : &Box::upper_quantile;
    (parts[0].*dimension).high = (parts[1].*dimension).low = (box.*dimension).midpoint();
    // The lower quantile cannot be above the upper one.
    for (Box& part : parts) {
      part.lower_quantile.high = std::min(part.lower_quantile.high, part.upper_quantile.high);
      part.upper_quantile.low = std::max(part.upper_quantile.low, part.lower_quantile.low);
    }
    return parts;
  }

 private:
  const IntervalMeanLimit& owner_;
  bool is_costly_;
  std::optional<RampStatistics> ramp_statistics_;
  Box root_box_{};
  bool is_finite_ = false;
  double rounding_error_ = 0;
  double value_scale_ = 1;
};

double get_search_tolerance(double delta) {
  constexpr double max_factor = 8;
  const double z_score_ratio =
      compute_upper_normal_quantile(delta) / compute_upper_normal_quantile(0.2);
  return search_tolerance / std::clamp(z_score_ratio, 1 / max_factor, 1.);
}

double get_mean_alpha_fraction(double from, double to, bool bounded) {
  const double high_fraction = bounded ? minor_alpha_fraction : major_alpha_fraction;
  return 1 - (from > 0 ? 2 * major_alpha_fraction : 0) -
         (to < 1 ? minor_alpha_fraction + high_fraction : 0);
}

IntervalMeanLimit::IntervalMeanLimit(const MeanTest& test, Rank n, double from, double to,
                                     double delta, bool bounded)
    : test_(test),
      from_(from),
      to_(to),
      delta_(delta),
      mean_alpha_fraction_(get_mean_alpha_fraction(from, to, bounded)),
      n_(n) {
  const auto make_limits = [&](double level, double low_fraction, double high_fraction) {
    constexpr auto precision = QuantileSearch::Precision::grid;
    return QuantileInterval{{test, n, level, low_fraction * delta, Side::lower, precision},
                            {test, n, level, high_fraction * delta, Side::upper, precision}};
  };
  if (from > 0)
    lower_quantile_.emplace(make_limits(from, major_alpha_fraction, major_alpha_fraction));
  if (to < 1)
    upper_quantile_.emplace(make_limits(to, minor_alpha_fraction,
                                        bounded ? minor_alpha_fraction : major_alpha_fraction));
}

Ranks IntervalMeanLimit::ranks() const {
  Ranks ranks{lower_quantile_ ? lower_quantile_->low.rank() : 0,
              upper_quantile_ ? upper_quantile_->high.rank() : n_ + 1};
  for (const std::optional<QuantileInterval>& limits : {lower_quantile_, upper_quantile_}) {
    if (limits) ranks = ranks.with({limits->low.rank(), limits->high.rank()});
  }
  return ranks;
}

// The search interface of bound_maximum_by_testing(), at the alpha allocated to the test of the
// mean.
class IntervalMeanLimit::LimitSearch {
 public:
  LimitSearch(const IntervalMeanLimit& owner, const Search& search, double estimate)
      : test_(owner.test_),
        alpha_(owner.mean_alpha_fraction_ * owner.delta_),
        search_(search),
        estimate_(estimate),
        tolerance_(get_search_tolerance(owner.delta_)) {}

  double upper_bound(const Box& box) const {
    if (box.overlaps()) return box.upper_quantile.high;
    return std::min(
        box.upper_quantile.high,
        search_.value_scale() * test_.compute_limit(search_.compute_unit_statistics(box), alpha_) +
            search_.get_limit_tolerance());
  }

  double p_value_ratio(const Box& box, double level) const {
    return search_.compute_p_value(box, level, alpha_) / alpha_;
  }

  Evaluation evaluate_point(const Box& point) const {
    const double value = upper_bound(point);
    const double margin = value - std::min(estimate_, value);
    return {value, value + std::max(tolerance_ * margin, 16 * search_.get_limit_tolerance())};
  }

  // Returns the root box's centre or, if one has a larger limit, a vertex. Next to a gap in the
  // losses the maximum is at a vertex, which splitting would reach only after many boxes.
  Box find_start() const {
    const Box& root = search_.root_box();
    Box start = root.centre();
    if (!search_.is_costly()) return start;
    double max_limit = upper_bound(start);
    for (const double s : root.lower_quantile.endpoints()) {
      for (const double t : root.upper_quantile.endpoints()) {
        const Box vertex{{s, s}, {t, t}};
        if (s > t || p_value_ratio(vertex, max_limit) <= 1) continue;
        max_limit = upper_bound(vertex);
        start = vertex;
      }
    }
    return start;
  }

  static Box centre(const Box& box) { return box.centre(); }
  std::vector<Box> split(const Box& box) const { return search_.split(box); }

 private:
  const MeanTest& test_;
  double alpha_;
  const Search& search_;
  double estimate_;
  double tolerance_;
};

Interval IntervalMeanLimit::bracket_limit(const Sample& sample, double estimate) const {
  const Search search(*this, sample);
  if (const std::optional<double> limit = search.get_trivial_limit()) return {*limit, *limit};
  const LimitSearch limit_search(*this, search, estimate);
  return bound_maximum_by_testing(search.root_box(), limit_search,
                                  [&] { return limit_search.find_start(); });
}

std::optional<bool> IntervalMeanLimit::compare_limit(const Sample& sample, double cutoff,
                                                     int multiple) const {
  const Search search(*this, sample);
  if (search.get_trivial_limit()) return *search.get_trivial_limit() <= cutoff;
  const double alpha = mean_alpha_fraction_ * delta_ * multiple;
  const auto is_rejected = [&](const Box& box) {
    return search.compute_p_value(box, cutoff, alpha, true) <= alpha;
  };
  // Breadth first, so that the centres spread over the region and soon find a failing point.
  std::vector<Box> boxes{search.root_box()};
  for (std::size_t index = 0; index < boxes.size(); ++index) {
    poll_interrupt();
    const Box box = boxes[index];
    if (is_rejected(box)) continue;
    if (!is_rejected(box.centre())) return false;
    const std::vector<Box> parts = search.split(box);
    if (parts.empty() || boxes.size() > max_compared_boxes) return std::nullopt;
    boxes.insert(boxes.end(), parts.begin(), parts.end());
  }
  return true;
}

double IntervalMeanLimit::compute_required_alpha(const Sample& sample, double target) const {
  const Search search(*this, sample);
  if (search.get_trivial_limit()) return *search.get_trivial_limit() <= target ? 0 : 1;
  // `max_p_value`, the largest p-value so far, is passed to the test as delta, which sets the alpha
  // allocated to the convex hull.
  double max_p_value = min_p_value;
  const auto upper_bound = [&](const Box& box) {
    return search.compute_p_value(box, target, max_p_value);
  };
  const auto stopping_value = [&](const Box& box) {
    max_p_value = std::max(max_p_value, upper_bound(box.centre()));
    // A p-value far from delta cannot change the decision, so its tolerance is larger.
    const double distance = std::abs(std::log(max_p_value / (mean_alpha_fraction_ * delta_)));
    return max_p_value * (1 + search_tolerance * (1 + distance * distance));
  };
  stopping_value(search.root_box());
  const double p_value = bound_maximum(
      search.root_box(), upper_bound, [&](const Box& box) { return search.split(box); },
      stopping_value);
  return std::min(1., p_value / mean_alpha_fraction_);
}

}  // namespace riskbound
