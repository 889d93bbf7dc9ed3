// Samples whose independent units are clusters of rows, or have unequal weights.
#pragma once

#include <memory>

#include "sample/unit_view.h"

namespace riskbound {

class QuantileSearch;
class RampPools;
class WeightPools;

// Sorted records refer to their units in random order, so a loop over them prefetches this far
// ahead.
inline constexpr std::size_t prefetch_distance = 16;

// Per-unit summaries of `sign` times the losses. Results are computed lazily and cached, so an
// instance is not thread-safe. Without weights, all units have equal weight.
class Clusters {
 public:
  struct Record {
    double loss;
    // The record's proportion of its unit's mass, or its weight if rows_are_units().
    double row_weight;
    int unit;  // Zero-based unit index, or the record index if rows_are_units().
  };

  Clusters(const SampleView& view, const UnitView& units, double sign = 1)
      : view_(view), units_(units), sign_(sign) {}

  bool rows_are_units() const { return units_.units == nullptr; }
  Rank unit_count() const { return units_.count; }
  const UnitView& units() const { return units_; }

  // The records, whose values are multiplied by sign() to give the losses.
  const SampleView& view() const { return view_; }
  double sign() const { return sign_; }

  // One element per unit, or per record if rows_are_units(). weights() and multiplicities() are
  // empty if all their elements would be 1.
  const std::vector<double>& means() const;
  const std::vector<double>& weights() const;
  std::vector<double> multiplicities() const;

  // Returns the records in ascending order of loss.
  const std::vector<Record>& get_sorted_records() const;
  double multiplicity(const Record& record) const {
    return rows_are_units() && view_.counts ? view_.counts[record.unit] : 1;
  }

  // Returns each unit's proportion of mass in the sorted records from index `first` onwards. A call
  // with a `first` near the previous one reads only the records in between. Requires
  // !rows_are_units().
  std::vector<double> compute_tail_proportions(std::size_t first) const;

  // Returns the weighted empirical CDF: the distinct losses in ascending order, with the cumulative
  // probability in Atom::count.
  const std::vector<Atom>& get_cdf_steps() const;

  // Returns a bound on the rounding error of a unit's weighted mean, relative to the largest
  // absolute value in the unit.
  double get_rounding_tolerance() const;

  // Returns the clusters of the negated losses.
  std::shared_ptr<const Clusters> mirrored() const;

  // Caches for reduction/.
  mutable std::vector<std::shared_ptr<QuantileSearch>> grid_searches;
  mutable std::shared_ptr<const RampPools> ramp_pools;
  mutable std::shared_ptr<const WeightPools> weight_pools;

 private:
  const std::vector<double>& get_unit_masses() const;

  SampleView view_;
  UnitView units_;
  double sign_;
  mutable std::vector<double> means_;
  mutable std::vector<double> weights_;
  mutable std::vector<double> masses_;
  mutable std::vector<Record> ascending_;
  // The tail proportions of the last `tail_size_` sorted records.
  mutable std::vector<double> tail_proportions_;
  mutable std::size_t tail_size_ = 0;
  mutable std::vector<Atom> steps_;
  mutable Rank max_record_count_ = 0;
  mutable std::shared_ptr<const Clusters> mirrored_;
};

}  // namespace riskbound
