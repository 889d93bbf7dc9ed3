#include "reduction/quantile_limit.h"

#include <cmath>

#include "numeric/search.h"

namespace riskbound {
namespace {

// Returns the smallest rank whose order statistic is an upper limit on the `level` quantile of `n`
// i.i.d. losses, or n + 1 if there is none. It brackets the rank by exponential search from
// `start`.
Rank find_upper_limit_rank(const MeanTest& test, Rank n, double level, double delta, Rank start) {
  const auto is_limit = [&](Rank rank) {
    return test.compute_p_value(make_exceedance_statistics(n - rank, n), 1 - level - epsilon,
                                delta) <= delta;
  };
  Rank low = 1;
  Rank high = n + 1;
  for (Rank rank = std::clamp<Rank>(start, 1, n), stride = 1; low <= rank && rank < high;
       stride *= 2) {
    if (is_limit(rank)) {
      high = rank;
      rank -= stride;
    } else {
      low = rank + 1;
      rank += stride;
    }
  }
  return find_first_rank(low, high, is_limit);
}

// The normal approximation to that rank, with the critical value of a Chernoff bound.
Rank predict_limit_rank(Rank n, double level, double delta) {
  const double variance = real(n) * level * (1 - level);
  return static_cast<Rank>(level * real(n) + std::sqrt(-2 * std::log(delta) * variance));
}

}  // namespace

std::vector<double> compute_upper_quantile_limits(const MeanTest& test, const Sample& sample,
                                                  const std::vector<double>& levels, double delta) {
  if (sample.is_clustered()) {
    auto& searches = sample.clusters(Side::upper).grid_searches;
    for (const std::shared_ptr<QuantileSearch>& search : searches) {
      if (search->matches(test, levels)) return search->compute_limits(sample, delta);
    }
    searches.push_back(
        std::make_shared<QuantileSearch>(test, levels, QuantileSearch::Precision::grid));
    return searches.back()->compute_limits(sample, delta);
  }
  std::vector<double> limits;
  // The distance in ranks from a quantile to its limit is extrapolated from the last two levels.
  double margin = 0;
  double margin_change = 0;
  for (const double level : levels) {
    const double quantile_rank = level * real(sample.n());
    const Rank rank = find_upper_limit_rank(
        test, sample.n(), level, delta, static_cast<Rank>(quantile_rank + margin + margin_change));
    margin_change = real(rank) - quantile_rank - margin;
    margin += margin_change;
    limits.push_back(sample.get_loss_at_rank(rank, Side::upper));
  }
  return limits;
}

QuantileLimit::QuantileLimit(const MeanTest& test, Rank n, double level, double delta, Side side,
                             QuantileSearch::Precision precision)
    : test_(test),
      n_(n),
      level_(side == Side::upper ? level : 1 - level),
      delta_(delta),
      side_(side),
      precision_(precision),
      upper_rank_(
          find_upper_limit_rank(test, n, level_, delta, predict_limit_rank(n, level_, delta))) {}

double QuantileLimit::operator()(const Sample& sample) const {
  const Sample source =
      sample.metadata().data_dependent_bins ? sample : sample.at_upper_endpoints();
  if (!sample.is_clustered()) return source.get_loss_at_rank(rank(), side_);
  const auto find_limit = [&](const Sample& losses) {
    return precision_ == QuantileSearch::Precision::grid
               ? compute_upper_quantile_limits(test_, losses, {level_}, delta_).front()
               : QuantileSearch(test_, {level_}, precision_).compute_limits(losses, delta_).front();
  };
  return side_ == Side::upper ? find_limit(source) : -find_limit(source.mirrored());
}

}  // namespace riskbound
