#include "numeric/panels.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace riskbound {

// Gaussian elimination with partial pivoting. Eigen's solver adds 5% to the installation time.
NodeVector solve_linear_system(NodeMatrix matrix, NodeVector rhs) {
  const Eigen::Index size = rhs.size();
  for (Eigen::Index step = 0; step < size; ++step) {
    Eigen::Index pivot = step;
    for (Eigen::Index row = step + 1; row < size; ++row) {
      if (std::abs(matrix(row, step)) > std::abs(matrix(pivot, step))) pivot = row;
    }
    std::swap(rhs[step], rhs[pivot]);
    for (Eigen::Index column = step; column < size; ++column) {
      std::swap(matrix(step, column), matrix(pivot, column));
    }
    for (Eigen::Index row = step + 1; row < size; ++row) {
      const double factor = matrix(row, step) / matrix(step, step);
      rhs[row] -= factor * rhs[step];
      for (Eigen::Index column = step + 1; column < size; ++column) {
        matrix(row, column) -= factor * matrix(step, column);
      }
    }
  }
  for (Eigen::Index step = size - 1; step >= 0; --step) {
    rhs[step] /= matrix(step, step);
    for (Eigen::Index row = 0; row < step; ++row) rhs[row] -= matrix(row, step) * rhs[step];
  }
  return rhs;
}

Rank Panel::node(int index) const {
  static const std::array<double, panel_nodes> chebyshev = [] {
    std::array<double, panel_nodes> points{};
    for (int k = 0; k < panel_nodes; ++k)
      points[k] = (1 - std::cos(pi * k / (panel_nodes - 1))) / 2;
    return points;
  }();
  if (size == 1) return first;
  const auto offset = static_cast<Rank>(real(2 * (size - panel_nodes)) * chebyshev[index] + 1) / 2;
  return first + index + offset;
}

// Newton's divided differences, then conversion to monomial coefficients (Bjorck and Pereyra).
NodeVector Panel::interpolate(NodeVector values) const {
  const int last_node = node_count() - 1;
  std::array<double, panel_nodes> x{};
  for (int i = 0; i <= last_node; ++i) x[i] = position(node(i));
  for (int order = 1; order <= last_node; ++order) {
    for (int i = last_node; i >= order; --i) {
      values[i] = (values[i] - values[i - 1]) / (x[i] - x[i - order]);
    }
  }
  for (int order = last_node - 1; order >= 0; --order) {
    for (int i = order; i < last_node; ++i) values[i] -= x[order] * values[i + 1];
  }
  return values;
}

std::vector<Panel> make_graded_panels(Rank first, Rank last, Rank left, Rank right, double growth,
                                      Rank max_size) {
  constexpr Rank min_size = 20;
  std::vector<Panel> panels;
  while (first <= last) {
    const double size_limit =
        growth * std::min(real(first - left), real(right - first) / (1 + growth));
    const Rank size = std::min({static_cast<Rank>(size_limit), last - first + 1, max_size});
    panels.push_back({first, size < min_size ? 1 : size});
    first += panels.back().size;
  }
  return panels;
}

// Solves for the weights that sum the discrete orthogonal (Gram) polynomials of the panel's ranks
// exactly: the constant sums to panel.size, and every higher degree sums to 0.
const NodeVector& Quadrature::get_weights(const Panel& panel) {
  const auto [cached, is_new] = weights_by_size_.try_emplace(panel.size);
  if (!is_new) return cached->second;
  const int node_count = panel.node_count();
  NodeMatrix orthogonal(node_count, node_count);
  for (int index = 0; index < node_count; ++index) {
    const double x = panel.position(panel.node(index));
    double previous = 0;
    double current = 1;
    for (int degree = 0; degree < node_count; ++degree) {
      orthogonal(degree, index) = current;
      const double square = degree * degree;
      const double recurrence_coefficient =
          square * (1 - square / std::pow(real(panel.size), 2)) / (4 * square - 1);
      previous = std::exchange(current, x * current - recurrence_coefficient * previous);
    }
  }
  cached->second =
      solve_linear_system(orthogonal, real(panel.size) * NodeVector::Unit(node_count, 0));
  return cached->second;
}

}  // namespace riskbound
