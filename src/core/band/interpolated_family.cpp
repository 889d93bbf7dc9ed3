#include "band/interpolated_family.h"

#include <cmath>
#include <mutex>

#include "numeric/eigen.h"

namespace riskbound {
namespace {

// With at least this many samples, interpolation computes fewer exact bands than direct searches.
constexpr int min_interpolation_samples = 64;

// Limits the memory of one family's interpolants to 30 MB.
constexpr Rank max_interpolation_ranks = 4096;

// As functions of logit(critical value), the levels are analytic within pi of the real axis, so
// this many nodes on an interval of this half-width give an interpolation error of 1e-11.
constexpr int logit_node_count = 14;
constexpr double logit_half_width = 1;

using NodeWeights = Eigen::Matrix<double, logit_node_count, 1>;

// The Chebyshev points of the second kind, in [-1, 1].
const NodeWeights chebyshev_points =
    (NodeWeights::LinSpaced(0, logit_node_count - 1).array() * (pi / (logit_node_count - 1)))
        .cos()
        .matrix();

// The weight of each node in the barycentric interpolation formula at `position`, in [-1, 1].
NodeWeights compute_barycentric_weights(double position) {
  NodeWeights weights;
  for (int node = 0; node < logit_node_count; ++node) {
    if (position == chebyshev_points[node]) return NodeWeights::Unit(node);
    const double magnitude = node == 0 || node == logit_node_count - 1 ? 0.5 : 1;
    weights[node] = (node % 2 == 0 ? magnitude : -magnitude) / (position - chebyshev_points[node]);
  }
  return weights / weights.sum();
}

// Interpolates a family's lower levels piecewise in logit(critical value). The family's parameter
// is log(critical value).
class BandInterpolant {
 public:
  explicit BandInterpolant(const Family& family)
      : make_exact_band_(family.band), prototype_band_(family.band(family.range.start)) {}

  Band interpolate_band(double parameter) {
    const double logit = parameter - std::log(-std::expm1(parameter));
    const double centre = 2 * logit_half_width * std::round(logit / (2 * logit_half_width));
    const Ranks ranks = prototype_band_.lower.ranks();
    std::vector<double> levels(ranks.size());
    Eigen::VectorXd::Map(levels.data(), ranks.size()).noalias() =
        get_node_levels(centre).lazyProduct(
            compute_barycentric_weights((logit - centre) / logit_half_width));
    Band band = prototype_band_;
    band.critical_value = std::exp(parameter);
    band.lower = {ranks.first, std::move(levels)};
    return band;
  }

 private:
  using NodeLevels = Eigen::Matrix<double, Eigen::Dynamic, logit_node_count>;

  // The exact levels, one column per node, for the logit interval around `centre`. They are cached.
  const NodeLevels& get_node_levels(double centre) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (const auto found = levels_by_centre_.find(centre); found != levels_by_centre_.end())
      return found->second;
    NodeLevels levels(prototype_band_.lower.stored_count(), logit_node_count);
    for (int node = 0; node < logit_node_count; ++node) {
      const Band band = make_exact_band_(
          -std::log1p(std::exp(-centre - logit_half_width * chebyshev_points[node])));
      levels.col(node) = Eigen::VectorXd::Map(band.lower.boundary().levels, levels.rows());
    }
    return levels_by_centre_[centre] = std::move(levels);
  }

  std::function<Band(double)> make_exact_band_;
  Band prototype_band_;
  std::mutex mutex_;
  std::map<double, NodeLevels> levels_by_centre_;
};

}  // namespace

Family make_shared_family(const Statistic& statistic, const Band& band, Rank sample_count) {
  Family family = statistic.family(band);
  if (sample_count >= min_interpolation_samples && band.n <= max_interpolation_ranks &&
      statistic.has_smooth_family()) {
    family.band = [interpolant = std::make_shared<BandInterpolant>(family)](double parameter) {
      return interpolant->interpolate_band(parameter);
    };
  }
  return family;
}

}  // namespace riskbound
