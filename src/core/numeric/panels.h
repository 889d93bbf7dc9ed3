// Piecewise polynomial interpolation and summation of functions that are smooth in the rank.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "numeric/eigen.h"
#include "numeric/types.h"

namespace riskbound {

inline constexpr int panel_nodes = 14;

using NodeVector = Eigen::Matrix<double, Eigen::Dynamic, 1, Eigen::ColMajor, panel_nodes, 1>;
using NodeMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor,
                                 panel_nodes, panel_nodes>;

// Returns the x with matrix * x = rhs.
NodeVector solve_linear_system(NodeMatrix matrix, NodeVector rhs);

// A range of consecutive ranks on which a smooth function is approximated by one polynomial. A
// panel of size 1 has one node; any other has panel_nodes.
struct Panel {
  Rank first;
  Rank size;

  Rank last() const { return first + size - 1; }
  int node_count() const { return size == 1 ? 1 : panel_nodes; }

  // The rank of interpolation node `index`. Nodes are distinct integers near the Chebyshev points.
  Rank node(int index) const;

  // Maps `rank` to the polynomial's variable, in [-1, 1].
  double position(Rank rank) const { return real(2 * (rank - first) + 1 - size) / real(size); }

  double evaluate(const NodeVector& coefficients, Rank rank) const {
    const double x = position(rank);
    double value = 0;
    for (Eigen::Index power = coefficients.size() - 1; power >= 0; --power) {
      value = value * x + coefficients[power];
    }
    return value;
  }

  // Returns the monomial coefficients of the polynomial that takes `values` at the nodes.
  NodeVector interpolate(NodeVector values) const;
};

// Partitions the ranks first..last into panels of size at most `max_size`, and at most `growth`
// times their distance from the singularities at ranks `left` and `right`. Panels near a
// singularity have size 1.
std::vector<Panel> make_graded_panels(Rank first, Rank last, Rank left, Rank right,
                                      double growth = 1,
                                      Rank max_size = std::numeric_limits<Rank>::max());

// A quadrature rule: approximates a function's sum over a panel's ranks by a weighted sum of its
// values at the nodes. Weights are cached by panel size.
class Quadrature {
 public:
  const NodeVector& get_weights(const Panel& panel);

  // Calls add(rank, weight) for each node.
  template <typename Add>
  void for_each_node(const Panel& panel, const Add& add) {
    if (panel.size == 1) return add(panel.first, 1.);
    const NodeVector& node_weights = get_weights(panel);
    for (int index = 0; index < panel_nodes; ++index) add(panel.node(index), node_weights[index]);
  }

 private:
  std::map<Rank, NodeVector> weights_by_size_;
};

}  // namespace riskbound
