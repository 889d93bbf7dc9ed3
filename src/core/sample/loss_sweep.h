// The samples of a grid of thresholds, as a sequence of changes to one sample.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "numeric/sum.h"
#include "numeric/tasks.h"
#include "sample/clusters.h"
#include "sample/loss_histogram.h"

namespace riskbound {

// What a cluster contributes to a sample: each of its rows, or one loss.
enum class PerId : std::uint8_t { rows, mean, worst, best };

// A loss of NaN means that the row is not in the sample.
struct LossSweep {
  Rank row_count;
  const double* initial_losses;  // null if all are NaN
  UnitView units;
  PerId per_id;
  // Event i sets the loss of row event_rows[i] - 1, or of row i if `event_rows` is null.
  const int* event_rows;
  const double* event_losses;
  // The number of events before each sample, non-decreasing.
  std::vector<Rank> event_counts;

  double get_weight(Rank row) const { return units.weights != nullptr ? units.weights[row] : 1; }

  // Calls set_loss(row, loss) for each change, and finish_sample() after those of each sample.
  template <typename SetLoss, typename FinishSample>
  void replay(const SetLoss& set_loss, const FinishSample& finish_sample) const {
    std::size_t change_count = 0;
    const auto change_loss = [&](Rank row, double loss) {
      poll_interrupt_at(change_count++);
      set_loss(row, loss);
    };
    for (Rank row = 0; initial_losses != nullptr && row < row_count; ++row)
      change_loss(row, initial_losses[row]);
    Rank event = 0;
    for (const Rank count : event_counts) {
      for (; event < count; ++event)
        change_loss(event_rows != nullptr ? event_rows[event] - 1 : event, event_losses[event]);
      finish_sample();
      poll_interrupt();
    }
  }
};

// The functions below replay a sweep into an accumulator of weighted values, which has:
//   transform(loss)            the value of a loss that is not NaN
//   add(value, weight, sign)   adds a weighted value, or removes it if `sign` is -1
//   finish_sample()

template <typename Accumulator>
double transform_unless_nan(Accumulator& accumulator, double loss) {
  return std::isnan(loss) ? loss : accumulator.transform(loss);
}

// Adds each row with its own weight.
template <typename Accumulator>
void accumulate_rows(const LossSweep& sweep, Accumulator& accumulator) {
  std::vector<double> values(sweep.row_count, std::nan(""));
  sweep.replay(
      [&](Rank row, double loss) {
        double& value = values[row];
        if (!std::isnan(value)) accumulator.add(value, sweep.get_weight(row), -1);
        value = transform_unless_nan(accumulator, loss);
        if (!std::isnan(value)) accumulator.add(value, sweep.get_weight(row), 1);
      },
      [&] { accumulator.finish_sample(); });
}

// Adds each cluster's weighted sum of values or, without weights, its mean value. Each change takes
// constant time.
template <typename Accumulator>
void accumulate_cluster_totals(const LossSweep& sweep, Accumulator& accumulator) {
  struct Totals {
    double sum = 0;
    double count = 0;
  };
  std::vector<double> values(sweep.row_count, std::nan(""));
  std::vector<Totals> clusters(sweep.units.count);
  const auto add_cluster = [&](const Totals& totals, int sign) {
    if (totals.count == 0) return;
    accumulator.add(totals.sum, sweep.units.weights != nullptr ? 1 : 1 / totals.count, sign);
  };
  sweep.replay(
      [&](Rank row, double loss) {
        Totals& totals = clusters[sweep.units.units[row] - 1];
        const auto add_row = [&](int sign) {
          if (std::isnan(values[row])) return;
          totals = {totals.sum + sign * sweep.get_weight(row) * values[row], totals.count + sign};
        };
        add_cluster(totals, -1);
        add_row(-1);
        values[row] = transform_unless_nan(accumulator, loss);
        add_row(1);
        add_cluster(totals, 1);
      },
      [&] { accumulator.finish_sample(); });
}

// Returns the offsets at which each cluster's rows would start if they were contiguous, and their
// total count.
inline std::vector<int> compute_cluster_offsets(const LossSweep& sweep) {
  std::vector<int> offsets(sweep.units.count + 1);
  for (Rank row = 0; row < sweep.row_count; ++row) ++offsets[sweep.units.units[row]];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

// Replays `sweep`, with set_loss(cluster, row, loss) for each change to a row of positive weight.
// For each sample, a cluster that changes is first removed with add_cluster(cluster, -1), and
// finally added with add_cluster(cluster, 1).
template <typename SetLoss, typename AddCluster, typename Accumulator>
void replay_clusters(const LossSweep& sweep, const SetLoss& set_loss, const AddCluster& add_cluster,
                     Accumulator& accumulator) {
  std::vector<int> changed;
  std::vector<char> is_changed(sweep.units.count);
  sweep.replay(
      [&](Rank row, double loss) {
        if (sweep.get_weight(row) == 0) return;
        const int cluster = sweep.units.units[row] - 1;
        if (is_changed[cluster] == 0) {
          add_cluster(cluster, -1);
          is_changed[cluster] = 1;
          changed.push_back(cluster);
        }
        set_loss(cluster, row, loss);
      },
      [&] {
        for (const int cluster : changed) {
          add_cluster(cluster, 1);
          is_changed[cluster] = 0;
        }
        changed.clear();
        accumulator.finish_sample();
      });
}

// Adds each cluster's mean, worst or best loss, as `sweep.per_id` says. A changed cluster is read
// once for each sample.
template <typename Accumulator>
void accumulate_cluster_summaries(const LossSweep& sweep, Accumulator& accumulator) {
  struct WeightedValue {
    double value;
    double weight;
  };
  // A cluster's rows keep their order, so that its mean has the same rounding error as in
  // compute_unit_means().
  const std::vector<int> offsets = compute_cluster_offsets(sweep);
  std::vector<int> positions(sweep.row_count);
  std::vector<int> next_positions = offsets;
  for (Rank row = 0; row < sweep.row_count; ++row)
    positions[row] = next_positions[sweep.units.units[row] - 1]++;
  std::vector<WeightedValue> rows(sweep.row_count, {std::nan(""), 0});
  std::vector<WeightedValue> summaries(sweep.units.count, {std::nan(""), 0});
  const auto summarise_cluster = [&](int cluster, double loss_scale) -> WeightedValue {
    UnitSummary summary;
    for (int index = offsets[cluster]; index < offsets[cluster + 1]; ++index) {
      if (!std::isnan(rows[index].value))
        summary.add(rows[index].value * loss_scale, rows[index].weight);
    }
    if (summary.mass() == 0) return {0, 0};
    const double loss = sweep.per_id == PerId::mean    ? summary.get_mean()
                        : sweep.per_id == PerId::worst ? summary.maximum
                                                       : summary.minimum;
    return {loss / loss_scale, sweep.units.weights != nullptr ? summary.mass() : 1};
  };
  replay_clusters(
      sweep,
      [&](int /*cluster*/, Rank row, double loss) {
        rows[positions[row]] = {loss, sweep.get_weight(row)};
      },
      [&](int cluster, int sign) {
        WeightedValue& summary = summaries[cluster];
        if (sign > 0) {
          summary = summarise_cluster(cluster, 1);
          if (std::isnan(summary.value))
            summary = summarise_cluster(cluster, UnitSummary::overflow_scale);
          if (summary.weight > 0) summary.value = accumulator.transform(summary.value);
        }
        if (summary.weight > 0) accumulator.add(summary.value, summary.weight, sign);
      },
      accumulator);
}

// Adds each cluster to `histogram`, where accumulator.transform() is the index of a bin. A changed
// cluster's occupied bins are read twice for each sample.
template <typename Accumulator>
void accumulate_cluster_histograms(const LossSweep& sweep, Accumulator& accumulator,
                                   LossHistogram& histogram) {
  // A cluster's range of `entries` is in descending order of bin.
  struct Range {
    int offset;
    int size;
  };
  const std::vector<int> offsets = compute_cluster_offsets(sweep);
  std::vector<Range> ranges(sweep.units.count);
  for (Rank cluster = 0; cluster < sweep.units.count; ++cluster)
    ranges[cluster] = {offsets[cluster], 0};
  std::vector<BinMass> entries(sweep.row_count);
  const auto add_row = [&](Range& range, int bin, double mass, int sign) {
    BinMass* const last = entries.data() + range.offset + range.size;
    BinMass* const entry = std::partition_point(
        last - range.size, last, [bin](const BinMass& other) { return other.bin > bin; });
    if (entry == last || entry->bin != bin) {
      std::copy_backward(entry, last, last + 1);
      *entry = {bin, 0, 0};
      ++range.size;
    }
    *entry = {bin, entry->row_count + sign, std::max(0., entry->mass + sign * mass)};
    if (entry->row_count > 0) return;
    std::copy(entry + 1, last, entry);
    --range.size;
  };
  constexpr int no_bin = -1;
  std::vector<int> bins(sweep.row_count, no_bin);
  replay_clusters(
      sweep,
      [&](int cluster, Rank row, double loss) {
        if (bins[row] != no_bin) add_row(ranges[cluster], bins[row], sweep.get_weight(row), -1);
        bins[row] = std::isnan(loss) ? no_bin : static_cast<int>(accumulator.transform(loss));
        if (bins[row] != no_bin) add_row(ranges[cluster], bins[row], sweep.get_weight(row), 1);
      },
      [&](int cluster, int sign) {
        const BinMass* const first = entries.data() + ranges[cluster].offset;
        const BinMass* const last = first + ranges[cluster].size;
        if (first == last) return;
        int row_count = 0;
        for (const BinMass* entry = first; entry != last; ++entry) row_count += entry->row_count;
        histogram.add_cluster(first, last, sweep.units.weights != nullptr ? 1 : 1. / row_count,
                              sign);
      },
      accumulator);
}

}  // namespace riskbound
