#include "sample/sample.h"

#include <optional>
#include <stdexcept>
#include <utility>

namespace riskbound {

// The losses in `view`, or the negation of `original` if that is set. Sorting and negation are
// lazy.
struct Sample::Losses {
  Losses(const SampleView& rows, Ranks ranks, const UnitView& units)
      : view(rows), required_ranks(ranks) {
    if (!units.is_iid()) clusters = std::make_shared<Clusters>(rows, units);
  }
  explicit Losses(LossesPointer other) : original(std::move(other)) {
    if (original->clusters) clusters = original->clusters->mirrored();
  }

  const SortedSample& get_sorted() {
    if (!sorted)
      sorted = original ? original->get_sorted().mirrored() : SortedSample(view, required_ranks);
    return *sorted;
  }

  SampleView get_unsorted() {
    if (original && view.values == nullptr) {
      view = original->get_unsorted();
      negated.assign(view.values, view.values + view.size);
      for (double& value : negated) value = -value;
      view.values = negated.data();
    }
    return view;
  }

  SampleView view{};
  Ranks required_ranks;
  LossesPointer original;
  std::vector<double> negated;
  std::optional<SortedSample> sorted;
  std::shared_ptr<const Clusters> clusters;
};

const SortedSample& Sample::losses(Side side) const {
  if (is_clustered()) throw std::logic_error("Clustered rows were read as independent.");
  return get_losses(side).get_sorted();
}

SampleView Sample::records(Side side) const {
  if (is_clustered()) throw std::logic_error("Clustered rows were read as independent.");
  return get_losses(side).get_unsorted();
}

bool Sample::is_clustered() const { return upper_endpoint_->clusters != nullptr; }

const Clusters& Sample::clusters(Side side) const {
  if (!is_clustered()) throw std::logic_error("Independent rows were read as clustered.");
  return *get_losses(side).clusters;
}

Sample Sample::at_upper_endpoints() const {
  Sample result = *this;
  result.lower_endpoint_ = result.bin_mean_ = upper_endpoint_;
  return result;
}

Sample::Sample(const SampleRecords& rows, Ranks required_ranks, SampleMetadata metadata)
    : n_(rows.unit_count()),
      unsorted_(rows.upper_endpoint),
      upper_endpoint_(std::make_shared<Losses>(rows.upper_endpoint, required_ranks, rows.units)),
      metadata_(metadata) {
  const auto make_losses = [&](const SampleView& view) {
    return view.values == rows.upper_endpoint.values
               ? upper_endpoint_
               : std::make_shared<Losses>(view, required_ranks, rows.units);
  };
  lower_endpoint_ = make_losses(rows.lower_endpoint);
  bin_mean_ = make_losses(rows.bin_mean);
}

Sample Sample::mirrored() const {
  Sample result = *this;
  result.unsorted_ = {};
  result.metadata_ = {{-support().support_max, -support().support_min},
                      !metadata_.negated,
                      metadata_.data_dependent_bins};
  result.upper_endpoint_ = std::make_shared<Losses>(lower_endpoint_);
  const auto mirror = [&](const LossesPointer& losses) {
    return losses == lower_endpoint_ ? result.upper_endpoint_ : std::make_shared<Losses>(losses);
  };
  result.lower_endpoint_ = mirror(upper_endpoint_);
  result.bin_mean_ = mirror(bin_mean_);
  return result;
}

}  // namespace riskbound
