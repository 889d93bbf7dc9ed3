#include "band/band.h"

#include <utility>

#include "numeric/distributions.h"

namespace riskbound {

Levels::Levels(Rank first, std::vector<double> values)
    : ranks_{first, first + static_cast<Rank>(values.size()) - 1},
      values_(std::make_shared<const std::vector<double>>(std::move(values))) {}

Levels::Levels(Ranks ranks, std::function<double(Rank)> formula)
    : ranks_(ranks), formula_(std::move(formula)) {}

double compute_crossing_probability(const Band& band, double scale) {
  if (band.sides == 1) {
    const Ranks ranks = band.lower.ranks();
    if (ranks.size() > 1)
      return compute_crossing_probability(band.n, band.lower.boundary(), {}, scale);
    return compute_binomial_tail(ranks.first, band.n, Probability::of(band.lower(ranks.first)));
  }
  const Rank first = band.n + 1 - band.mirror.ranks().last;
  const Rank size = band.mirror.ranks().size();
  std::vector<double> upper(size);
  for (Rank index = 0; index < size; ++index) upper[index] = band.upper(first + index);
  return compute_crossing_probability(band.n, band.lower.boundary(), {upper.data(), first, size},
                                      scale);
}

}  // namespace riskbound
