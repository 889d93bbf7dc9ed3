#include "test/majorization.h"

#include <cmath>

#include "numeric/logarithmic_bin.h"

namespace riskbound {

// With `threshold` subtracted from each value, the condition is that the sum of the values and
// `support_max`, plus twice the maximum value, minus the minimum, is at most 0.
bool is_tail_schur_convex(const SampleView& values, double support_max, double threshold) {
  double sum = support_max - threshold;
  double absolute_sum = std::abs(sum);
  double minimum = sum;
  double maximum = -infinity;
  for (Rank index = 0; index < values.size; ++index) {
    const double gap = values.values[index] - threshold;
    sum += values.count(index) * gap;
    absolute_sum += values.count(index) * std::abs(gap);
    minimum = std::min(minimum, gap);
    maximum = std::max(maximum, gap);
  }
  const double rounding_error = epsilon * real(values.size + 16) * absolute_sum;
  return sum + 2 * maximum - minimum + rounding_error <= 0;
}

void Majorant::add(const ValueGroup& group) {
  const auto append = [&](double value, double count) {
    if (count <= 0) return;
    values.push_back(value);
    counts.push_back(count);
  };
  const double width = group.maximum - group.minimum;
  if (!(width > 0)) return append(group.maximum, group.count);
  is_exact = false;
  const double mass = std::clamp(group.excess / width, 0., group.count);
  const double max_count = real(static_cast<Rank>(mass));
  const double remainder = mass - max_count;
  const double remainder_count = remainder > 0 ? 1 : 0;
  const double rounding_error = 2 * epsilon * (std::abs(group.minimum) + width);
  append(group.minimum, group.count - max_count - remainder_count);
  append(std::min(group.minimum + remainder * width + rounding_error, group.maximum),
         remainder_count);
  append(group.maximum, max_count);
  added_squares += width * width * (max_count + remainder * remainder - mass * mass / group.count);
}

std::optional<Majorant> majorize_by_bins(const SampleView& values, double support_max,
                                         int precision_bits) {
  // The moments only place the bins, so their rounding errors do not affect validity.
  const double origin = values.values[0];
  double count = 1;
  double sum = support_max - origin;
  double squares = sum * sum;
  for (Rank index = 0; index < values.size; ++index) {
    const double offset = values.values[index] - origin;
    count += values.count(index);
    sum += values.count(index) * offset;
    squares += values.count(index) * offset * offset;
  }
  const double mean = origin + sum / count;
  const double density = 1 / std::sqrt((squares - sum * sum / count) / count);
  if (!(density > 1e-100 && density < 1e100)) return std::nullopt;

  // Bins below and above `mean` alternate. Until the last loop, `excess` is measured from `mean`.
  const std::size_t first_bin = get_logarithmic_bin(1, precision_bits);
  const auto get_distance_bin = [=](double distance) {
    return get_logarithmic_bin(1 + distance * density, precision_bits) - first_bin;
  };
  const Extent extent = compute_extent(values.values, values.size);
  std::vector<ValueGroup> bins(2 * get_distance_bin(std::max(std::abs(extent.maximum - mean),
                                                             std::abs(extent.minimum - mean))) +
                               2);
  for (Rank index = 0; index < values.size; ++index) {
    const double value = values.values[index];
    const double offset = value - mean;
    ValueGroup& bin = bins[2 * get_distance_bin(std::abs(offset)) + (offset > 0 ? 1 : 0)];
    const double value_count = values.count(index);
    bin.count += value_count;
    bin.excess += value_count * offset;
    bin.minimum = std::min(bin.minimum, value);
    bin.maximum = std::max(bin.maximum, value);
  }
  Majorant majorant;
  for (ValueGroup& bin : bins) {
    if (bin.count == 0) continue;
    const double rounding_error = epsilon * (std::min(bin.count, real(values.size)) + 8) *
                                  std::max(mean - bin.minimum, bin.maximum - mean);
    bin.excess += bin.count * (mean - bin.minimum + rounding_error);
    majorant.add(bin);
  }
  return majorant;
}

UnitStatistics majorize_pools(const UnitStatistics& pooled) {
  UnitStatistics result{pooled.vertices, pooled.counts};
  for (std::size_t pool = 0; pool < pooled.counts.size(); ++pool) {
    const double half_count = std::floor(pooled.counts[pool] / 2);
    if (half_count == 0) continue;
    const auto append = [&](double shift, double count) {
      for (TestValues& vertex : result.vertices)
        vertex.values.push_back(vertex.values[pool] + shift);
      result.counts.push_back(count);
    };
    if (pooled.counts[pool] > 2 * half_count) append(0, 1);
    append(pooled.spread.maximum, half_count);
    for (TestValues& vertex : result.vertices) vertex.values[pool] -= pooled.spread.maximum;
    result.counts[pool] = half_count;
  }
  return result;
}

}  // namespace riskbound
