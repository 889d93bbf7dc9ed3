#include "band/beta_levels.h"

#include <algorithm>
#include <utility>

#include "numeric/distributions.h"
#include "numeric/panels.h"

namespace riskbound {
namespace {

// The polynomial that interpolates the levels on one panel. If `complemented`, it interpolates 1 -
// level, which preserves the accuracy of levels near 1.
struct LevelPolynomial {
  Panel panel;
  bool complemented;
  NodeVector coefficients;
};

std::vector<LevelPolynomial> fit_level_polynomials(Rank n, Ranks ranks, double critical_value) {
  const BetaQuantile quantile(critical_value);
  const std::vector<Panel> panels = make_graded_panels(ranks.first, ranks.last, 0, n + 1);
  std::vector<LevelPolynomial> polynomials;
  polynomials.reserve(panels.size());
  for (const Panel& panel : panels) {
    NodeVector values(panel.node_count());
    bool complemented = false;
    for (int index = 0; index < panel.node_count(); ++index) {
      const Probability level = quantile(panel.node(index), n);
      if (index == 0) complemented = level.p > 0.5;
      values[index] = complemented ? level.q : level.p;
    }
    polynomials.push_back({panel, complemented, panel.interpolate(values)});
  }
  return polynomials;
}

}  // namespace

Levels make_stored_beta_levels(Rank n, Ranks ranks, double critical_value) {
  using Batch = Eigen::Array<double, 16, 1>;
  const Batch offsets = Batch::LinSpaced(0, Batch::SizeAtCompileTime - 1);
  std::vector<double> levels(ranks.size() + Batch::SizeAtCompileTime);
  for (const LevelPolynomial& polynomial : fit_level_polynomials(n, ranks, critical_value)) {
    const Panel& panel = polynomial.panel;
    for (Rank rank = panel.first; rank <= panel.last(); rank += Batch::SizeAtCompileTime) {
      const Batch x = panel.position(rank) + offsets * (2 / real(panel.size));
      Batch values = Batch::Zero();
      for (int power = panel.node_count() - 1; power >= 0; --power) {
        values = values * x + polynomial.coefficients[power];
      }
      if (polynomial.complemented) values = 1 - values;
      Batch::Map(&levels[rank - ranks.first]) = values;
    }
  }
  levels.resize(ranks.size());
  return {ranks.first, std::move(levels)};
}

Levels make_lazy_beta_levels(Rank n, Ranks ranks, double critical_value) {
  const auto polynomials = std::make_shared<std::vector<LevelPolynomial>>(
      fit_level_polynomials(n, ranks, critical_value));
  return {ranks, [polynomials](Rank rank) {
            const LevelPolynomial& polynomial = *std::partition_point(
                polynomials->begin(), polynomials->end(),
                [rank](const LevelPolynomial& candidate) { return candidate.panel.last() < rank; });
            const double value = polynomial.panel.evaluate(polynomial.coefficients, rank);
            return polynomial.complemented ? 1 - value : value;
          }};
}

}  // namespace riskbound
