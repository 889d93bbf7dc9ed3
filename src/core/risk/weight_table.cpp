#include "risk/weight_table.h"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/chebyshev.hpp>
#include <cmath>

#include "band/band.h"

namespace riskbound {
namespace {

constexpr int degree = 16;
constexpr int nodes = degree + 1;
// Enough initial panels that any peak of width 0.001 contains a node.
constexpr int initial_panel_count = 63;
constexpr std::size_t max_weight_panels = 20'000;  // a function that needs more is rejected
constexpr double panel_tolerance = 2e-13;          // the total over 5,000 panels is at most 1e-9
constexpr double summation_error = 1e-14;

struct ChebyshevFit {
  double left;
  double right;
  std::array<double, nodes> values{};
  std::array<double, nodes> series{};
  double error = 0;

  double width() const { return right - left; }
};

double get_node_angle(int node) { return pi * (degree - node) / degree; }

// Returns the Chebyshev nodes of all panels. A density may be discontinuous or infinite at a panel
// edge, so its end nodes are moved inward by `inset`.
std::vector<double> compute_node_levels(const std::vector<ChebyshevFit>& fits, bool is_density) {
  std::vector<double> levels;
  for (const ChebyshevFit& fit : fits) {
    const double inset = is_density ? std::min(fit.right * epsilon, fit.width() / 2) : 0;
    for (int node = 0; node < nodes; ++node) {
      const double level = fit.left + (1 + std::cos(get_node_angle(node))) / 2 * fit.width();
      levels.push_back(std::min(std::max(level, fit.left + inset), fit.right - inset));
    }
  }
  return levels;
}

// Computes fit.series and fit.error from fit.values. Returns true if the series has converged or
// the panel is too narrow to bisect.
bool fit_series(ChebyshevFit& fit, bool is_density) {
  for (int order = 0; order < nodes; ++order) {
    double sum = 0;
    for (int node = 0; node < nodes; ++node) {
      sum +=
          std::cos(order * get_node_angle(node)) * fit.values[node] / (node % degree == 0 ? 2 : 1);
    }
    fit.series[order] = sum * (order == degree ? 1 : 2) / degree;
  }
  const double scale = is_density ? fit.width() : 1;
  // Estimate the truncation error from the last three coefficients, with a safety factor of 8.
  fit.error = 8 * scale *
              (std::abs(fit.series[degree - 2]) + std::abs(fit.series[degree - 1]) +
               std::abs(fit.series[degree]));
  // `noise` is the error from rounding the nodes, which bisection cannot reduce.
  const auto [minimum, maximum] = std::minmax_element(fit.values.begin(), fit.values.end());
  const double noise = 100 * epsilon * scale * (*maximum - *minimum) * fit.right / fit.width();
  return fit.error < panel_tolerance + noise || fit.width() < 1e-15 * std::max(fit.right, 1e-30);
}

// Bisects panels until every series converges, with one call to `function` per iteration. Returns
// the panels in order, or an empty vector if there are more than `max_weight_panels`.
std::vector<ChebyshevFit> fit_panels(const WeightFunction& function, bool is_density,
                                     std::vector<double> breakpoints) {
  const double from = breakpoints.front();
  const double step = (breakpoints.back() - from) / initial_panel_count;
  for (int cut = 1; cut < initial_panel_count; ++cut) breakpoints.push_back(from + cut * step);
  std::sort(breakpoints.begin(), breakpoints.end());
  breakpoints.erase(std::unique(breakpoints.begin(), breakpoints.end()), breakpoints.end());
  std::vector<ChebyshevFit> pending;
  for (std::size_t cut = 1; cut < breakpoints.size(); ++cut)
    pending.push_back({breakpoints[cut - 1], breakpoints[cut]});

  std::vector<ChebyshevFit> converged;
  while (!pending.empty()) {
    if (converged.size() + pending.size() > max_weight_panels) return {};
    const std::vector<double> values = function(compute_node_levels(pending, is_density), nodes);
    std::vector<ChebyshevFit> halves;
    for (std::size_t index = 0; index < pending.size(); ++index) {
      ChebyshevFit& fit = pending[index];
      std::copy_n(&values[index * nodes], nodes, fit.values.begin());
      const double middle = fit.left + fit.width() / 2;
      if (fit_series(fit, is_density)) {
        converged.push_back(fit);
      } else {
        halves.insert(halves.end(), {{fit.left, middle}, {middle, fit.right}});
      }
    }
    pending = std::move(halves);
  }
  std::sort(converged.begin(), converged.end(),
            [](const ChebyshevFit& a, const ChebyshevFit& b) { return a.left < b.left; });
  return converged;
}

TabulatedWeight integrate_density(const std::vector<ChebyshevFit>& fits) {
  constexpr std::size_t terms = nodes + 1;
  TabulatedWeight result{
      {{}, std::vector<double>(terms * fits.size()), {}}, 0, std::vector<bool>(fits.size())};
  double error = 0;
  long double mass_above = 0;
  for (std::size_t panel = fits.size(); panel-- > 0;) {
    const ChebyshevFit& fit = fits[panel];
    double* coefficients = &result.table.coefficients[panel * terms];
    double at_right = 0;
    double mass = 0;
    for (int order = 1; order <= nodes; ++order) {
      const double next = order < degree ? fit.series[order + 1] : 0;
      const double integral = (fit.series[order - 1] - next) / (2 * order) * fit.width() / 2;
      coefficients[order] = -integral;
      at_right += integral;
      if (order % 2 == 1) mass += 2 * integral;
    }
    coefficients[0] = 2 * static_cast<double>(mass_above + at_right);
    result.weighted[panel] = mass > 0;
    mass_above += mass;
    error += fit.error;
  }
  result.total = static_cast<double>(mass_above);
  result.table.errors.assign(fits.size(), error);
  return result;
}

TabulatedWeight complement_integral(const std::vector<ChebyshevFit>& fits) {
  const double end = fits.back().values.back();
  TabulatedWeight result{{}, end - fits.front().values.front(), {}};
  for (const ChebyshevFit& fit : fits) {
    for (int order = 0; order < nodes; ++order) {
      result.table.coefficients.push_back((order == 0 ? 2 * end : 0) - fit.series[order]);
    }
    result.table.errors.push_back(fit.error);
    result.weighted.push_back(fit.values.back() > fit.values.front());
  }
  return result;
}

std::size_t find_weight_panel(const WeightTable& table, double level) {
  const auto inner = table.edges.begin() + 1;
  return std::lower_bound(inner, table.edges.end() - 1, level) - inner;
}

double evaluate_panel_series(const WeightTable& table, std::size_t panel, double level) {
  const std::size_t terms = table.coefficients.size() / table.errors.size();
  const double left = table.edges[panel];
  const double x = 2 * (level - left) / (table.edges[panel + 1] - left) - 1;
  return boost::math::chebyshev_clenshaw_recurrence(&table.coefficients[panel * terms], terms, x);
}

// Bounds the distance between a series and its chord over a `fraction` of its panel: the squared
// length / 8 times the second derivative, which for the kth Chebyshev polynomial is at most k^2
// (k^2 - 1) / 3.
double bound_chord_error(const WeightTable& table, std::size_t panel, double fraction) {
  const std::size_t terms = table.coefficients.size() / table.errors.size();
  double curvature = 0;
  for (std::size_t order = 2; order < terms; ++order) {
    const auto square = static_cast<double>(order * order);
    curvature += std::abs(table.coefficients[panel * terms + order]) * square * (square - 1) / 3;
  }
  return curvature * fraction * fraction / 2;
}

// Returns V(level), with the error directed to `side`. Ignores table.mirrored.
double evaluate_weight_above(const WeightTable& table, double level, Side side) {
  if (level < table.edges.front()) return 1;
  if (level > table.edges.back()) return 0;
  const std::size_t panel = find_weight_panel(table, level);
  double weight = evaluate_panel_series(table, panel, level);
  if (side != Side::estimate) weight += (side == Side::upper ? 1 : -1) * table.errors[panel];
  return std::clamp(weight, 0., 1.);
}

// Returns an upper or lower bound, according to `side`, on V(u) + slope * (u - left) over u in
// [left, right]. Ignores table.mirrored.
double bound_weight_plus_line(const WeightTable& table, double left, double right, double slope,
                              Side side) {
  const double sign = side == Side::upper ? 1 : -1;
  const auto get_endpoint_max = [&](double from, double at_from, double to, double at_to) {
    return std::max(sign * (at_from + slope * (from - left)), sign * (at_to + slope * (to - left)));
  };
  const std::vector<double>& edges = table.edges;
  double limit = -infinity;
  if (left <= edges.front()) limit = get_endpoint_max(left, 1, std::min(right, edges.front()), 1);
  if (right >= edges.back()) {
    limit = std::max(limit, get_endpoint_max(std::max(left, edges.back()), 0, right, 0));
  }
  for (std::size_t panel = find_weight_panel(table, left); panel < table.errors.size(); ++panel) {
    const double from = std::max(left, edges[panel]);
    const double to = std::min(right, edges[panel + 1]);
    if (from > to) break;
    const double endpoint_max = get_endpoint_max(from, evaluate_panel_series(table, panel, from),
                                                 to, evaluate_panel_series(table, panel, to));
    const double chord_error =
        bound_chord_error(table, panel, (to - from) / (edges[panel + 1] - edges[panel]));
    limit = std::max(limit, endpoint_max + chord_error + table.errors[panel]);
  }
  return sign * limit;
}

}  // namespace

double WeightTable::weight_above(double level, Side side) const {
  if (!mirrored) return evaluate_weight_above(*this, level, side);
  if (side == Side::estimate) return 1 - evaluate_weight_above(*this, 1 - level, side);
  // Computes 1 - `value`, rounded up for Side::upper and down for Side::lower.
  const auto complement = [&](double value) {
    const double rounded_up = mirror_level(value);
    return side == Side::upper ? rounded_up : std::max(0., rounded_up - epsilon / 2);
  };
  const Side opposite = side == Side::upper ? Side::lower : Side::upper;
  return complement(evaluate_weight_above(*this, complement(level), opposite));
}

double WeightTable::compute_line_height(double left, double right, double slope) const {
  const double decrease = slope * (right - left);
  const double height =
      mirrored
          ? 1 + decrease - bound_weight_plus_line(*this, 1 - right, 1 - left, slope, Side::lower)
          : bound_weight_plus_line(*this, left, right, slope, Side::upper);
  return height + summation_error * (1 + decrease);
}

std::optional<TabulatedWeight> tabulate_weight(const WeightFunction& function, bool is_density,
                                               const std::vector<double>& edges) {
  const std::vector<ChebyshevFit> fits = fit_panels(function, is_density, edges);
  if (fits.empty()) return std::nullopt;
  TabulatedWeight result = is_density ? integrate_density(fits) : complement_integral(fits);
  for (double& error : result.table.errors) error += std::abs(result.total - 1) + summation_error;
  for (const ChebyshevFit& fit : fits) result.table.edges.push_back(fit.left);
  result.table.edges.push_back(edges.back());
  return result;
}

}  // namespace riskbound
