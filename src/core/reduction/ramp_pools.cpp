#include "reduction/ramp_pools.h"

#include "numeric/tasks.h"

namespace riskbound {

inline bool RampPools::is_nonlinear(double loss) const {
  return loss > outer_.low && loss < outer_.high && (loss < inner_.low || loss > inner_.high);
}

// Moves `proportion` of `unit` from its floor to the term for `loss`, or to none if is_nonlinear().
inline void RampPools::add_record(double loss, double proportion, Unit& unit) const {
  if (loss <= outer_.low) return;
  unit.slopes[0] -= proportion;
  if (loss >= outer_.high) {
    unit.slopes[1] += proportion;
  } else if (!is_nonlinear(loss)) {
    unit.intercept += proportion * normalize_loss(loss);
  }
}

// Returns the clusters, with a count of 0 for those that have a nonlinear record, which are
// appended to `units_`.
std::vector<RampPools::Unit> RampPools::collect_cluster_units(const Clusters& clusters) {
  std::vector<Unit> units(clusters.unit_count(), {1, 1, {1, 0}, 0});
  for (std::size_t index = 0; index < clusters.weights().size(); ++index)
    units[index].weight = clusters.weights()[index];
  const std::vector<Clusters::Record>& records = clusters.get_sorted_records();
  for (std::size_t index = records.size(); index-- > 0 && records[index].loss > outer_.low;) {
    poll_interrupt_at(index);
    if (index >= prefetch_distance)
      __builtin_prefetch(&units[records[index - prefetch_distance].unit]);
    const Clusters::Record& record = records[index];
    add_record(record.loss, record.row_weight, units[record.unit]);
    if (is_nonlinear(record.loss)) nonlinear_records_.push_back(record);
  }
  std::vector<int> new_indices(units.size());
  for (Clusters::Record& record : nonlinear_records_) {
    if (Unit& unit = units[record.unit]; unit.count > 0) {
      new_indices[record.unit] = static_cast<int>(units_.size());
      units_.push_back(unit);
      unit.count = 0;
    }
    record.unit = new_indices[record.unit];
  }
  return units;
}

RampPools::RampPools(const Clusters& clusters, LossRange outer, LossRange inner, double delta)
    : outer_(outer),
      inner_(inner),
      range_(outer.high - outer.low),
      is_weighted_(clusters.rows_are_units() || !clusters.weights().empty()),
      pools_({normalize_loss(inner.low), normalize_loss(inner.high)}, {0, 1}, 1, delta) {
  std::vector<Unit> cluster_units;
  const std::vector<Clusters::Record>& records = clusters.get_sorted_records();
  if (!clusters.rows_are_units()) {
    cluster_units = collect_cluster_units(clusters);
  } else {
    const auto first = std::partition_point(
        records.begin(), records.end(),
        [&](const Clusters::Record& record) { return record.loss <= outer_.low; });
    for (auto record = first; record != records.end() && record->loss < outer_.high; ++record) {
      if (!is_nonlinear(record->loss)) continue;
      nonlinear_records_.push_back({record->loss, 1, static_cast<int>(units_.size())});
      units_.push_back({clusters.multiplicity(*record), record->row_weight, {0, 0}, 0});
    }
  }
  const std::size_t size = clusters.rows_are_units() ? records.size() : cluster_units.size();
  // Rows are converted to units on each visit, to avoid storing 40 bytes for each.
  const auto visit_units = [&](const auto& function) {
    for (std::size_t index = 0; index < size; ++index) {
      poll_interrupt_at(index);
      Unit unit{};
      if (!clusters.rows_are_units()) {
        unit = cluster_units[index];
      } else if (const Clusters::Record& record = records[index]; !is_nonlinear(record.loss)) {
        unit = {clusters.multiplicity(record), record.row_weight, {1, 0}, 0};
        add_record(record.loss, 1, unit);
      }
      if (unit.count > 0) function(unit);
    }
  };
  // Sums of squares on the scale of the losses must neither underflow nor overflow.
  if (size >= LinearPools::min_unit_count && range_ > 1e-100 && range_ < 1e100) {
    pools_.pool_units(visit_units, units_);
  } else {
    visit_units([&](const Unit& unit) { units_.push_back(unit); });
  }
}

bool RampPools::covers(LossRange outer, LossRange inner) const {
  // Rounding errors are proportional to the magnitude of `outer_`, and their bound to that of
  // `outer`.
  constexpr double max_magnitude_ratio = 1.01;
  return outer_.low <= outer.low && outer_.high >= outer.high && inner_.low >= inner.low &&
         inner_.high <= inner.high &&
         std::max(-outer_.low, outer_.high) <=
             max_magnitude_ratio * std::max(-outer.low, outer.high);
}

UnitStatistics RampPools::compute_statistics(const std::vector<Ramp>& ramps) const {
  UnitStatistics result{{}, std::vector<double>(units_.size())};
  result.weights.resize(is_weighted_ ? units_.size() : 0);
  for (std::size_t index = 0; index < units_.size(); ++index) {
    result.counts[index] = units_[index].count;
    if (is_weighted_) result.weights[index] = units_[index].weight;
  }
  std::vector<Parameters> points;
  for (const Ramp& ramp : ramps) {
    poll_interrupt();
    const Parameters point{normalize_loss(ramp.floor), normalize_loss(ramp.cap)};
    points.push_back(point);
    std::vector<double> values(units_.size());
    for (std::size_t index = 0; index < units_.size(); ++index)
      values[index] = range_ * units_[index].evaluate(point);
    for (const Clusters::Record& record : nonlinear_records_)
      values[record.unit] += record.row_weight * (ramp(record.loss) - outer_.low);
    for (double& value : values) value += outer_.low;
    result.vertices.push_back(
        {std::move(values), ramp.cap, outer_.low + range_ * pools_.compute_pivot(point)});
  }
  pools_.set_spreads(points, range_, result);
  return result;
}

}  // namespace riskbound
