#include "reduction/ramp_statistics.h"

#include <cmath>

#include "numeric/sum.h"

namespace riskbound {
namespace {

// Above `max_unpooled_atoms` distinct losses, adjacent ones are pooled into bins of
// `relative_bin_width` standard deviations. That widens a margin of error by about 0.2%.
constexpr std::size_t max_unpooled_atoms = 2000;
constexpr double relative_bin_width = 0.003;

// Returns the standard deviation of `atoms`, with values capped at window.high.
double compute_capped_deviation(const std::vector<Atom>& atoms, LossRange window) {
  const double width = window.high - window.low;
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const Atom& atom : atoms) {
    const double scaled_value = (std::min(atom.value, window.high) - window.low) / width;
    count += atom.count;
    sum += atom.count * scaled_value;
    squares += atom.count * scaled_value * scaled_value;
  }
  return width * std::sqrt(std::max(0., squares - sum * sum / count) / count);
}

// Returns a range on each side of which every ramp is constant.
LossRange get_ramp_window(const std::vector<Ramp>& ramps) {
  LossRange window{ramps.front().cut, ramps.front().cut};
  for (const Ramp& ramp : ramps) window.low = std::min(window.low, ramp.floor);
  return window;
}

}  // namespace

RampStatistics::RampStatistics(const Sample& sample, LossRange outer, LossRange inner,
                               double delta) {
  if (sample.is_clustered()) {
    const Clusters& clusters = sample.clusters(Side::upper);
    if (!clusters.ramp_pools || !clusters.ramp_pools->covers(outer, inner))
      clusters.ramp_pools = std::make_shared<RampPools>(clusters, outer, inner, delta);
    pools_ = clusters.ramp_pools;
    return;
  }
  const SortedSample& losses = sample.losses(Side::upper);
  const Rank below = losses.count_up_to(outer.low);
  const Rank inside = losses.count_up_to(outer.high);
  atoms_ = losses.atoms({below + 1, inside});
  if (below > 0) atoms_.insert(atoms_.begin(), {outer.low, real(below)});
  if (inside < losses.n()) atoms_.push_back({infinity, real(losses.n() - inside)});
  if (atoms_.size() > max_unpooled_atoms) pool_inner(outer, inner);
}

// Replaces each run of close atoms within `inner` by its mean, and records the deviations in
// `spread_`.
void RampStatistics::pool_inner(LossRange outer, LossRange inner) {
  const double width = relative_bin_width * compute_capped_deviation(atoms_, outer);
  std::vector<Atom> pooled;
  for (auto first = atoms_.begin(); first != atoms_.end();) {
    const double bin_end =
        first->value > inner.low ? std::min(inner.high, first->value + width) : -infinity;
    const auto end = std::find_if(first + 1, atoms_.end(),
                                  [&](const Atom& atom) { return atom.value > bin_end; });
    Atom pool = *first;
    if (end - first > 1) {
      Sum offset_sum;
      double squares = 0;
      for (auto atom = first + 1; atom != end; ++atom) {
        const double offset = atom->value - first->value;
        pool.count += atom->count;
        offset_sum.add(atom->count * offset);
        squares += atom->count * offset * offset;
      }
      const double mean_offset = offset_sum.value() / pool.count;
      pool.value = std::min(inner.high, pool.value + mean_offset);
      spread_.squares += squares - mean_offset * offset_sum.value();
      spread_.maximum = width;
    }
    pooled.push_back(pool);
    first = end;
  }
  atoms_ = std::move(pooled);
}

// Losses below the ramps' window are merged into one value, and so are those above it.
UnitStatistics RampStatistics::compute_row_statistics(const std::vector<Ramp>& ramps) const {
  const LossRange window = get_ramp_window(ramps);
  UnitStatistics unit_statistics{{}, {}, spread_};
  std::vector<double> losses;
  losses.reserve(atoms_.size());
  unit_statistics.counts.reserve(atoms_.size());
  unit_statistics.vertices.reserve(ramps.size());
  for (const Atom& atom : atoms_) {
    double loss = std::max(atom.value, window.low);
    if (atom.value > window.high) {
      loss = infinity;
    }
    if (losses.empty() || losses.back() < loss) {
      losses.push_back(loss);
      unit_statistics.counts.push_back(0);
    }
    unit_statistics.counts.back() += atom.count;
  }
  for (const Ramp& ramp : ramps) {
    unit_statistics.vertices.push_back({losses, ramp.cap});
    for (double& value : unit_statistics.vertices.back().values) value = ramp(value);
  }
  return unit_statistics;
}

UnitStatistics RampStatistics::operator()(const std::vector<Ramp>& ramps) const {
  return pools_ ? pools_->compute_statistics(ramps) : compute_row_statistics(ramps);
}

}  // namespace riskbound
