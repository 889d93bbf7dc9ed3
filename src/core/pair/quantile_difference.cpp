// An upper limit on a difference of quantiles: the largest s - t at which the hypothesis E[1(V <=
// t) - 1(U < s)] >= 0 is not rejected. That holds exactly if the mean of weight * term is at least
// 0, where a unit's term is its mean of 1(V <= t) - 1(U < s). So the tests here have no weights.
#include "numeric/tasks.h"
#include "pair/active_units.h"
#include "pair/value_pools.h"

namespace riskbound {
namespace {

// Moves a threshold upwards through `records`, which are sorted by loss.
class ThresholdSweep {
 public:
  explicit ThresholdSweep(const std::vector<Clusters::Record>& records)
      : next_(records.begin()), end_(records.end()) {}

  bool is_finished() const { return next_ == end_; }
  double get_next_loss() const { return next_->loss; }

  // Moves past every record whose loss equals get_next_loss(), and calls `visit` with each.
  template <typename Visit>
  void advance(const Visit& visit) {
    for (const double loss = get_next_loss(); !is_finished() && get_next_loss() == loss; ++next_)
      visit(*next_);
  }

 private:
  std::vector<Clusters::Record>::const_iterator next_;
  std::vector<Clusters::Record>::const_iterator end_;
};

class QuantileDifferenceSearch {
 public:
  QuantileDifferenceSearch(const Pair& pair, const Quantiles& quantiles, const MeanTest& test,
                           double delta)
      : pair_(pair), quantiles_(quantiles), test_(test), delta_(delta) {
    active_ = select_active_units(pair.units, pair.u.records, pair.v.records, [&](int unit) {
      append_value(get_value(unit, get_initial_term(unit)), pair.count(unit), inactive_);
    });
    for (std::size_t index = 0; index < inactive_.counts.size(); ++index)
      initial_pools_.add(inactive_.vertices[0].values[index], inactive_.counts[index]);
    for (const int unit : active_.units) {
      initial_terms_.push_back(get_initial_term(unit));
      initial_pools_.add(get_value(unit, initial_terms_.back()), pair.count(unit));
    }
  }

  // Returns `floor`, then each increase in the maximum of `floor` and the differences that are not
  // rejected. A pair is rejected by the screening test on the pooled values or, if `is_exact`, by
  // the full test on all values.
  //
  // The p-value decreases in s and increases in t, so one monotone traversal of the rejection
  // region's boundary finds the maximum.
  std::vector<double> find_running_maxima(double floor, bool is_exact) const {
    std::vector<double> terms = initial_terms_;
    ValuePools pools = initial_pools_;
    const auto advance = [&](ThresholdSweep& sweep, double sign) {
      sweep.advance([&](const Clusters::Record& record) {
        const int unit = active_.units[record.unit];
        pools.add(get_value(unit, terms[record.unit]), -pair_.count(unit));
        terms[record.unit] += sign * record.row_weight;
        pools.add(get_value(unit, terms[record.unit]), pair_.count(unit));
      });
    };
    ThresholdSweep u(active_.u);
    ThresholdSweep v(active_.v);
    double t = quantiles_.v.low;
    if (!v.is_finished() && v.get_next_loss() == t) advance(v, 1);
    std::vector<double> maxima{floor};
    while (true) {
      poll_interrupt();
      const double s = u.is_finished() ? quantiles_.u.high : u.get_next_loss();
      const double difference = subtract_rounding_up(s, t);
      const bool is_larger = difference > maxima.back();
      if (is_larger && (rejects_pools(pools) || (is_exact && rejects_terms(terms)))) {
        if (v.is_finished()) return maxima;
        t = v.get_next_loss();
        advance(v, 1);
      } else {
        if (is_larger) maxima.push_back(difference);
        if (s == quantiles_.u.high) return maxima;
        advance(u, -1);
      }
    }
  }

 private:
  double get_initial_term(int unit) const { return pair_.v.means[unit] - pair_.u.means[unit]; }
  double get_value(int unit, double term) const {
    return pair_.weight(unit) * std::clamp(term, -1., 1.);
  }

  // The first three values of `unit_statistics` are -1, 0 and 1, which most units have.
  static void append_value(double value, double count, UnitStatistics& unit_statistics) {
    const int integer = static_cast<int>(value);
    if (value == integer) {
      unit_statistics.counts[integer + 1] += count;
    } else {
      unit_statistics.vertices[0].values.push_back(value);
      unit_statistics.counts.push_back(count);
    }
  }

  bool rejects(const MeanTest& test, const UnitStatistics& unit_statistics) const {
    return test.compute_p_value(unit_statistics, -pair_.get_rounding_tolerance(), delta_) <= delta_;
  }

  bool rejects_pools(const ValuePools& pools) const {
    UnitStatistics pooled{{{{}, 1}}, {}, pools.get_spread()};
    pools.append_to(pooled.vertices[0].values, pooled.counts);
    return rejects(test_.get_screening_test(), pooled);
  }

  bool rejects_terms(const std::vector<double>& terms) const {
    UnitStatistics all = inactive_;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const int unit = active_.units[index];
      append_value(get_value(unit, terms[index]), pair_.count(unit), all);
    }
    // A test requires positive counts.
    for (const int index : {2, 1, 0}) {
      if (all.counts[index] > 0) continue;
      all.counts.erase(all.counts.begin() + index);
      all.vertices[0].values.erase(all.vertices[0].values.begin() + index);
    }
    return rejects(test_, all);
  }

  const Pair& pair_;
  const Quantiles& quantiles_;
  const MeanTest& test_;
  double delta_;
  ActiveUnits active_;
  UnitStatistics inactive_{{{{-1, 0, 1}, 1}}, {0, 0, 0}};
  // The active units' terms, and all units' values, before either threshold passes a record.
  std::vector<double> initial_terms_;
  ValuePools initial_pools_;
};

}  // namespace

// The screening test alone gives candidates for the limit. The full test then runs only above a
// floor, which steps down through the candidates. A result above the floor is the exact maximum.
double bound_quantile_difference(const Pair& pair, const Quantiles& quantiles, const MeanTest& test,
                                 double delta) {
  const double min_difference = subtract_rounding_up(quantiles.u.low, quantiles.v.high);
  if (min_difference == subtract_rounding_up(quantiles.u.high, quantiles.v.low))
    return min_difference;
  const QuantileDifferenceSearch search(pair, quantiles, test, delta);
  const std::vector<double> candidates = search.find_running_maxima(min_difference, false);
  for (std::size_t index = candidates.size() - 1, step = 1; index > 0; step *= 4) {
    index -= std::min(index, step);
    const double maximum = search.find_running_maxima(candidates[index], true).back();
    if (maximum > candidates[index]) return maximum;
  }
  return min_difference;
}

}  // namespace riskbound
