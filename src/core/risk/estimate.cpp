#include "risk/estimate.h"

#include <cmath>

#include "numeric/sum.h"
#include "numeric/tasks.h"
#include "risk/binned_estimate.h"
#include "risk/dispersion.h"

namespace riskbound {
namespace {

double evaluate_empirical_risk(const Risk& risk, const StepQuantileFunction& empirical,
                               const Sample& sample) {
  if (const auto* index = std::get_if<Dispersion>(&risk)) {
    return dispersion(*index, compute_quantile_steps(empirical, sample));
  }
  return integrate(get_quantile_weight(risk), empirical, sample);
}

Sample make_unbinned_sample(const std::vector<double>& losses, const SampleMetadata& metadata) {
  const SampleView view{losses.data(), nullptr, static_cast<Rank>(losses.size())};
  return {{view, view, view}, {1, view.size}, metadata};
}

double compute_clustered_mean(const Clusters& clusters) {
  const std::vector<double> counts = clusters.multiplicities();
  const std::vector<double>& weights = clusters.weights();
  const std::vector<double>& means = clusters.means();
  poll_interrupt();
  Sum sum;
  Sum total;
  for (std::size_t unit = 0; unit < means.size(); ++unit) {
    const double mass = (counts.empty() ? 1 : counts[unit]) * (weights.empty() ? 1 : weights[unit]);
    sum.add(mass * means[unit]);
    total.add(mass);
  }
  return sum.value() / total.value();
}

double compute_clustered_estimate(const Risk& risk, const Sample& sample) {
  const Clusters& clusters = sample.clusters(Side::estimate);
  if (std::holds_alternative<Mean>(risk)) {
    const double mean = compute_clustered_mean(clusters);
    if (std::isfinite(mean))
      return std::clamp(mean, sample.support().support_min, sample.support().support_max);
  }
  // Only the steps from the first to reach weight.from to the first to exceed weight.to are read.
  const QuantileWeight weight =
      std::holds_alternative<Dispersion>(risk) ? QuantileWeight{0, 1} : get_quantile_weight(risk);
  const std::vector<Atom>& steps = clusters.get_cdf_steps();
  const auto first = std::partition_point(
      steps.begin(), steps.end(), [&](const Atom& step) { return step.count < weight.from; });
  const auto last = std::partition_point(first, steps.end() - 1,
                                         [&](const Atom& step) { return step.count <= weight.to; });
  std::vector<double> losses(last + 1 - first);
  std::vector<double> cumulative_levels(losses.size());
  std::transform(first, last + 1, losses.begin(), [](const Atom& step) { return step.value; });
  std::transform(first, last + 1, cumulative_levels.begin(),
                 [](const Atom& step) { return step.count; });
  return evaluate_empirical_risk(risk, StepQuantileFunction(cumulative_levels),
                                 make_unbinned_sample(losses, sample.metadata()));
}

}  // namespace

double compute_estimate(const Risk& risk, const Sample& sample) {
  if (sample.is_clustered()) return compute_clustered_estimate(risk, sample);
  if (std::holds_alternative<Mean>(risk) && sample.unsorted().size > max_sorted_mean_records) {
    const double mean = compute_unsorted_mean(sample.records(Side::estimate));
    if (std::isfinite(mean)) return mean;
  }
  return evaluate_empirical_risk(risk, StepQuantileFunction(sample.n()), sample);
}

double estimate_risk(const Risk& risk, const SampleRecords& records,
                     const SampleMetadata& metadata) {
  if (const std::optional<double> estimate = compute_binned_estimate(risk, records, metadata))
    return *estimate;
  return compute_estimate(risk,
                          {records, get_estimate_ranks(risk, records.unit_count()), metadata});
}

Ranks get_estimate_ranks(const Risk& risk, Rank n) {
  if (std::holds_alternative<Dispersion>(risk)) return {1, n};
  const Ranks ranks = StepQuantileFunction(n).get_weighted_ranks(get_quantile_weight(risk));
  return {std::clamp<Rank>(ranks.first, 1, n), std::clamp<Rank>(ranks.last, 1, n)};
}

}  // namespace riskbound
