#include "sample/clusters.h"

#include <cmath>
#include <stdexcept>

#include "numeric/sum.h"
#include "numeric/tasks.h"

namespace riskbound {

const std::vector<double>& Clusters::means() const {
  if (!means_.empty()) return means_;
  means_ = rows_are_units() ? std::vector(view_.values, view_.values + view_.size)
                            : compute_unit_means(view_, units_);
  for (double& mean : means_) mean *= sign_;
  return means_;
}

const std::vector<double>& Clusters::get_unit_masses() const {
  if (masses_.empty()) masses_ = compute_unit_masses(view_, units_);
  return masses_;
}

const std::vector<double>& Clusters::weights() const {
  if (!weights_.empty() || units_.weights == nullptr) return weights_;
  weights_ = rows_are_units() ? std::vector(units_.weights, units_.weights + view_.size)
                              : get_unit_masses();
  for (double& weight : weights_) weight = std::min(weight, 1.);
  return weights_;
}

std::vector<double> Clusters::multiplicities() const {
  if (!rows_are_units() || view_.counts == nullptr) return {};
  return {view_.counts, view_.counts + view_.size};
}

const std::vector<Clusters::Record>& Clusters::get_sorted_records() const {
  if (!ascending_.empty()) return ascending_;
  const UnitView units = units_;
  const bool has_ids = units.units != nullptr;
  if (!has_ids && units.weights == nullptr) {
    throw std::logic_error("Clusters requires `units` or `weights`.");
  }
  // Atom::count is the sort's payload: the row index if `payload_is_row`, and otherwise the only
  // field needed afterwards (the weight or the unit index).
  const bool payload_is_row = view_.counts != nullptr || (units.weights != nullptr && has_ids);
  std::vector<Atom> order(view_.size);
  for (Rank row = 0; row < view_.size; ++row) {
    poll_interrupt_at(row);
    const double payload = payload_is_row ? real(row)
                           : has_ids      ? units.units[row] - 1
                                          : units.weights[row];
    order[row] = {sign_ * view_.values[row], payload};
  }
  sort_ascending(order);
  const std::vector<double>& masses = has_ids ? get_unit_masses() : masses_;
  const auto make_record = [&](const Atom& atom) -> Record {
    const auto index = static_cast<int>(atom.count);
    if (!has_ids) return {atom.value, payload_is_row ? units.weights[index] : atom.count, index};
    const int unit = payload_is_row ? units.units[index] - 1 : index;
    return {atom.value, get_record_mass(view_, units, index) / masses[unit], unit};
  };
  std::vector<Record> records(order.size());
  for (std::size_t index = 0; index < order.size(); ++index) {
    poll_interrupt_at(index);
    if (payload_is_row && index + prefetch_distance < order.size()) {
      const auto row = static_cast<int>(order[index + prefetch_distance].count);
      if (has_ids) __builtin_prefetch(units.units + row);
      if (units.weights != nullptr) __builtin_prefetch(units.weights + row);
    }
    records[index] = make_record(order[index]);
  }
  ascending_ = std::move(records);
  return ascending_;
}

// Records are always added in descending order, so the result does not depend on earlier calls.
std::vector<double> Clusters::compute_tail_proportions(std::size_t first) const {
  const std::vector<Record>& records = get_sorted_records();
  const auto extend_tail = [&](std::vector<double>& proportions, std::size_t size) {
    for (std::size_t count = tail_size_; count < size; ++count) {
      const Record& record = records[records.size() - 1 - count];
      proportions[record.unit] += record.row_weight;
    }
  };
  const std::size_t size = records.size() - first;
  if (tail_proportions_.empty() || tail_size_ > size) {
    tail_proportions_.assign(unit_count(), 0);
    tail_size_ = 0;
  }
  // The cached tail stops short of `first`, so that it also serves a somewhat larger `first`.
  const std::size_t cached_size = size - std::min(size, records.size() / 64);
  extend_tail(tail_proportions_, cached_size);
  tail_size_ = std::max(tail_size_, cached_size);
  std::vector<double> proportions = tail_proportions_;
  extend_tail(proportions, size);
  return proportions;
}

const std::vector<Atom>& Clusters::get_cdf_steps() const {
  if (!steps_.empty()) return steps_;
  const std::vector<Record>& records = get_sorted_records();
  const auto is_last_tie = [&](std::size_t index) {
    return index + 1 == records.size() || records[index].loss < records[index + 1].loss;
  };
  steps_.reserve(records.size());
  const double* unit_weights = rows_are_units() || weights().empty() ? nullptr : weights_.data();
  Sum cumulative_weight;
  for (std::size_t index = 0; index < records.size(); ++index) {
    poll_interrupt_at(index);
    const Record& record = records[index];
    if (unit_weights != nullptr && index + prefetch_distance < records.size())
      __builtin_prefetch(unit_weights + records[index + prefetch_distance].unit);
    cumulative_weight.add(record.row_weight *
                          (unit_weights ? unit_weights[record.unit] : multiplicity(record)));
    if (!is_last_tie(index)) continue;
    // Assigning the fields in place is three times as fast as push_back() under GCC.
    Atom& step = steps_.emplace_back();
    step.value = record.loss;
    step.count = cumulative_weight.value();
  }
  const double total_weight = cumulative_weight.value();
  // Round up, so that a cumulative sum of inexact weights such as 1/3 is not below the quantile
  // level that it equals in exact arithmetic.
  for (Atom& step : steps_)
    step.count = std::min(1., step.count / total_weight * (1 + 4 * epsilon));
  return steps_;
}

double Clusters::get_rounding_tolerance() const {
  if (max_record_count_ == 0 && !rows_are_units()) {
    const std::vector<double> records =
        compute_unit_masses({nullptr, nullptr, view_.size}, {units_.units, units_.count});
    max_record_count_ = static_cast<Rank>(*std::max_element(records.begin(), records.end()));
  }
  return 2 * epsilon * real(max_record_count_ + 8);
}

std::shared_ptr<const Clusters> Clusters::mirrored() const {
  if (mirrored_) return mirrored_;
  const auto mirror = std::make_shared<Clusters>(view_, units_, -sign_);
  mirror->ascending_.assign(ascending_.rbegin(), ascending_.rend());
  mirror->masses_ = masses_;
  mirror->max_record_count_ = max_record_count_;
  for (Record& record : mirror->ascending_) record.loss = -record.loss;
  return mirrored_ = mirror;
}

}  // namespace riskbound
