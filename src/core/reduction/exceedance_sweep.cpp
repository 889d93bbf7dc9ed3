#include "reduction/exceedance_sweep.h"

#include <algorithm>
#include <cmath>

#include "numeric/logarithmic_bin.h"
#include "numeric/search.h"
#include "numeric/tasks.h"
#include "test/majorization.h"

namespace riskbound {
namespace {

// The fixed-point value of the proportion 1.
constexpr int proportion_bits = 40;
constexpr std::int64_t full_proportion = std::int64_t{1} << proportion_bits;

std::int64_t round_up_proportion(double proportion) {
  return static_cast<std::int64_t>(proportion * full_proportion) + 1;
}

// The histogram's resolution. Each of these adds under 0.1% to a typical margin of error.
constexpr int weight_precision_bits = 3;
constexpr int value_precision_bits = 4;
constexpr double intervals_per_record = 12;      // for each record of an average unit
constexpr double min_relative_weight = 1. / 16;  // of the root mean square; all below share a bin

constexpr std::size_t max_cell_count = 1 << 16;
constexpr std::size_t max_unbinned_values = 128;

}  // namespace

// Calls visit(unit, count) for the units at the current threshold.
template <typename Visit>
void ExceedanceSweep::visit_units(const Visit& visit) const {
  for (const Unit& unit : units_) visit(unit, 1.);
  if (!units_.empty()) return;
  const std::vector<Clusters::Record>& records = clusters_.get_sorted_records();
  for (std::size_t index = 0; index < records.size(); ++index) {
    visit(Unit{records[index].row_weight, index < below_count_ ? 0 : full_proportion},
          clusters_.multiplicity(records[index]));
  }
}

// Calls visit(record) for the records between the current threshold and one with `below_count`.
template <typename Visit>
void ExceedanceSweep::visit_records(std::size_t below_count, const Visit& visit) const {
  const std::vector<Clusters::Record>& records = clusters_.get_sorted_records();
  const auto [first, end] = std::minmax(below_count, below_count_);
  for (std::size_t index = first; index < end; ++index) {
    poll_interrupt_at(index);
    if (!units_.empty() && index + prefetch_distance < end)
      __builtin_prefetch(&units_[records[index + prefetch_distance].unit]);
    visit(records[index]);
  }
}

// The threshold starts above every record.
ExceedanceSweep::ExceedanceSweep(const Clusters& clusters)
    : clusters_(clusters), below_count_(clusters.get_sorted_records().size()) {
  const std::vector<Clusters::Record>& records = clusters.get_sorted_records();
  if (!clusters.rows_are_units()) {
    const std::vector<double>& weights = clusters.weights();
    units_.assign(clusters.unit_count(), {1, 0});
    for (std::size_t unit = 0; unit < weights.size(); ++unit) units_[unit].weight = weights[unit];
  }
  double unit_count = 0;
  double mass = 0;
  double squares = 0;
  double min_weight = infinity;
  visit_units([&](const Unit& unit, double count) {
    const double weight = unit.weight;
    unit_count += count;
    mass += count * weight;
    squares += count * weight * weight;
    min_weight = std::min(min_weight, weight);
    max_weight_ = std::max(max_weight_, weight);
  });
  // The total is below 2^62, so no sum overflows.
  mass_scale_ = std::ldexp(1., 60 - std::ilogb(std::max(mass, epsilon)));
  min_weight = std::max(min_weight, min_relative_weight * std::sqrt(squares / unit_count));
  weight_bins_.resize(1 + get_logarithmic_bin(max_weight_, weight_precision_bits) -
                      get_logarithmic_bin(min_weight, weight_precision_bits));
  if (!units_.empty()) {
    const double requested =
        std::min(intervals_per_record * static_cast<double>(records.size()) / unit_count,
                 static_cast<double>(max_cell_count) / static_cast<double>(weight_bins_.size()));
    // A power of 2, so that the intervals' edges are exact.
    interval_count_ = std::size_t{2} << std::ilogb(std::max(requested, 32.));
  }
  visit_units([&](const Unit& unit, double /*count*/) {
    WeightRange& range = weight_bins_[get_weight_bin(unit.weight)];
    range = {std::min(range.minimum, unit.weight), std::max(range.maximum, unit.weight)};
  });
}

std::size_t ExceedanceSweep::get_weight_bin(double weight) const {
  return std::min(weight_bins_.size() - 1, get_logarithmic_bin(max_weight_, weight_precision_bits) -
                                               get_logarithmic_bin(weight, weight_precision_bits));
}

// Adds `count` copies of `unit` to the histogram, or removes them if `sign` is -1.
inline void ExceedanceSweep::add_units(const Unit& unit, double count, int sign) {
  const FixedPoint proportion = std::min(unit.proportion, full_proportion);
  const std::size_t interval =
      proportion == 0
          ? 0
          : 1 + ((static_cast<std::uint64_t>(proportion) * interval_count_) >> proportion_bits);
  Cell& cell = cells_[get_weight_bin(unit.weight) * (interval_count_ + 2) + interval];
  const double mass = count * unit.weight * (mass_scale_ / full_proportion);
  cell.count += sign * count;
  cell.mass_above += sign * (static_cast<FixedPoint>(mass * real(proportion)) + (proportion > 0));
  cell.mass_below += sign * static_cast<FixedPoint>(mass * real(full_proportion - proportion));
}

// Moves `record` above the threshold if `direction` is 1, and below it if `direction` is -1.
inline void ExceedanceSweep::move_record(const Clusters::Record& record, int direction) {
  if (units_.empty()) {
    add_units({record.row_weight, full_proportion}, clusters_.multiplicity(record), direction);
    add_units({record.row_weight, 0}, clusters_.multiplicity(record), -direction);
    return;
  }
  Unit& unit = units_[record.unit];
  add_units(unit, 1, -1);
  unit.proportion += direction * round_up_proportion(record.row_weight);
  add_units(unit, 1, 1);
}

// Moving a record updates the histogram twice, so a long move rebuilds it from the units instead.
void ExceedanceSweep::move_threshold(double loss) {
  const std::vector<Clusters::Record>& records = clusters_.get_sorted_records();
  const auto below_count = static_cast<std::size_t>(
      find_first_rank(0, static_cast<Rank>(records.size()),
                      [&](Rank index) { return records[index].loss > loss; }));
  const int direction = below_count < below_count_ ? 1 : -1;
  const auto [first, end] = std::minmax(below_count, below_count_);
  const bool is_rebuilt =
      cells_.empty() || 2 * (end - first) > (units_.empty() ? records.size() : units_.size());
  if (!is_rebuilt) {
    visit_records(below_count,
                  [&](const Clusters::Record& record) { move_record(record, direction); });
  } else if (!units_.empty()) {
    visit_records(below_count, [&](const Clusters::Record& record) {
      units_[record.unit].proportion += direction * round_up_proportion(record.row_weight);
    });
  }
  below_count_ = below_count;
  if (!is_rebuilt) return;
  cells_.assign(weight_bins_.size() * (interval_count_ + 2), {});
  visit_units([&](const Unit& unit, double count) { add_units(unit, count, 1); });
}

MajorizingStatistics ExceedanceSweep::compute_statistics(double loss, double null_probability) {
  move_threshold(loss);
  // This raises each value by more than the rounding error of its cell's maximum.
  const double mean = null_probability - 32 * epsilon;
  const double support_max = 1 - mean;
  const double interval_width = 1 / std::max(1., static_cast<double>(interval_count_));
  const double quantum = 1 / mass_scale_;
  Majorant majorant;
  majorant.values.reserve(3 * std::min(cells_.size(), clusters_.get_sorted_records().size()));
  majorant.counts.reserve(majorant.values.capacity());
  auto cell = cells_.begin();
  for (const WeightRange& weights : weight_bins_) {
    for (std::size_t interval = 0; interval < interval_count_ + 2; ++interval, ++cell) {
      if (cell->count == 0) continue;
      const double edge = static_cast<double>(interval) * interval_width;
      const double high = std::min(edge, 1.) - mean;
      const double low =
          interval > interval_count_ ? high : std::max(edge - interval_width, 0.) - mean;
      const double sum =
          quantum * (support_max * real(cell->mass_above) - mean * real(cell->mass_below));
      const double rounding_error = 32 * epsilon * cell->count * weights.maximum;
      const double minimum = low * (low > 0 ? weights.minimum : weights.maximum);
      majorant.add({cell->count, sum - cell->count * minimum + rounding_error, minimum,
                    high * (high > 0 ? weights.maximum : weights.minimum)});
    }
  }
  if (majorant.values.size() > max_unbinned_values) {
    if (std::optional<Majorant> binned =
            majorize_by_bins(majorant.view(), support_max, value_precision_bits)) {
      binned->added_squares += majorant.added_squares;
      majorant = std::move(*binned);
    }
  }
  double squares = support_max * support_max;
  for (std::size_t index = 0; index < majorant.values.size(); ++index)
    squares += majorant.counts[index] * majorant.values[index] * majorant.values[index];
  const bool is_conservative = is_tail_schur_convex(majorant.view(), support_max, 0);
  return {{{{std::move(majorant.values), support_max}}, std::move(majorant.counts)},
          majorant.added_squares / squares,
          is_conservative};
}

}  // namespace riskbound
