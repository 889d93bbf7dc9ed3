// The first-passage masses at the points of a boundary (see crossing/boundary_traversal.h) solve a
// triangular system: the total mass at a point is the sum, over that point and all earlier ones, of
// the first-passage mass times the transition probability. For smooth levels the solution is
// smooth, so it is approximated by collocation, with one polynomial per panel of steps.
#include "band/crossing_approximation.h"

#include <cmath>
#include <map>
#include <utility>

#include "numeric/distributions.h"
#include "numeric/panels.h"
#include "numeric/tasks.h"

namespace riskbound {
namespace {

struct PathPoint {
  Rank count;
  double level;
};

// A quadrature node of a solved panel. `mass` is its first-passage mass times its weight.
struct FirstPassageNode {
  PathPoint point;
  double mass;
};

struct SolvedPanel {
  NodeVector coefficients;
  std::vector<FirstPassageNode> passage_nodes;
};

// One boundary: its point at each step, and the first-passage solution on the panels solved so far.
struct CollocationBoundary {
  std::function<PathPoint(Rank step)> point;
  std::vector<SolvedPanel> solved;
  // By panel and node: compute_near_transitions() from each nearby panel, keyed by its index.
  std::vector<std::vector<std::map<std::size_t, NodeVector>>> near_transitions{};
};

class Collocation {
 public:
  // For a small critical value the transition probabilities decay quickly, so panels are shorter.
  Collocation(const Band& band, Rank steps, std::vector<CollocationBoundary> boundaries)
      : n_(band.n),
        boundaries_(std::move(boundaries)),
        first_point_(boundaries_[0].point(0)),
        panels_(make_graded_panels(1, steps - 1, 0, steps,
                                   std::min(1., -15 / std::log(band.critical_value)))) {
    panels_.insert(panels_.begin(), {0, 1});
  }

  double compute_crossing() {
    tabulate_near_transitions();
    double crossed = 0;
    for (std::size_t index = 0; index < panels_.size(); ++index) {
      for (CollocationBoundary& boundary : boundaries_) {
        boundary.solved.push_back(solve_panel(boundary, index));
        for (const FirstPassageNode& passage_node : boundary.solved.back().passage_nodes) {
          crossed += passage_node.mass * compute_transition(passage_node.point, {n_, 0});
        }
      }
    }
    const double below_first_point =
        compute_binomial_tail(n_ - first_point_.count + 1, n_, Probability::of(first_point_.level));
    return crossed / compute_transition({0, 1}, {n_, 0}) + below_first_point;
  }

 private:
  // The probability that the Poisson process of rate n moves from `from` to `to`.
  double compute_transition(PathPoint from, PathPoint to) const {
    return compute_poisson_mass(to.count - from.count, real(n_) * (from.level - to.level));
  }

  // The total mass at `point`, excluding the paths that were below the lower boundary's first
  // point.
  double compute_arrival_mass(PathPoint point) const {
    const double total_mass = compute_transition({0, 1}, point);
    if (first_point_.count == 0) return total_mass;
    const double elapsed = 1 - point.level;
    const Probability before_first_point{(1 - first_point_.level) / elapsed,
                                         (first_point_.level - point.level) / elapsed};
    return total_mass * compute_binomial_tail(first_point_.count, point.count, before_first_point);
  }

  // Element k is the mass that reaches the point at `step` if the first-passage masses on `panel`,
  // up to `step`, are x^k, where x is panel.position(). The quadrature is refined near `step`,
  // where the transition probability varies quickly.
  NodeVector compute_near_transitions(const CollocationBoundary& boundary, const Panel& panel,
                                      Rank step, Quadrature& quadrature) const {
    const PathPoint target = boundary.point(step);
    NodeVector sums = NodeVector::Zero(panel.node_count());
    const Rank nearest = std::max<Rank>(0, step - panel.last());
    for (const Panel& gaps : make_graded_panels(nearest, step - panel.first, 0, 4 * n_ + 64)) {
      quadrature.for_each_node(gaps, [&](Rank gap, double weight) {
        const double x = panel.position(step - gap);
        double term = weight * compute_transition(boundary.point(step - gap), target);
        for (int power = 0; power < panel.node_count(); ++power, term *= x) sums[power] += term;
      });
    }
    return sums;
  }

  // The near transitions do not depend on the solution, so two subtasks take alternate panels.
  void tabulate_near_transitions() {
    for (CollocationBoundary& boundary : boundaries_)
      boundary.near_transitions.resize(panels_.size());
    run_subtasks(2, [&](std::size_t parity) {
      Quadrature quadrature;
      for (std::size_t index = parity; index < panels_.size(); index += 2) {
        for (CollocationBoundary& boundary : boundaries_)
          tabulate_panel(boundary, index, quadrature);
      }
    });
  }

  void tabulate_panel(CollocationBoundary& boundary, std::size_t index,
                      Quadrature& quadrature) const {
    for (int node = 0; node < panels_[index].node_count(); ++node) {
      const Rank step = panels_[index].node(node);
      std::map<std::size_t, NodeVector>& by_source =
          boundary.near_transitions[index].emplace_back();
      for (std::size_t source = 0; source <= index; ++source) {
        if (step - panels_[source].last() < panels_[source].size)
          by_source[source] = compute_near_transitions(boundary, panels_[source], step, quadrature);
      }
    }
  }

  // The mass at `node` of panel `index` of the paths whose first passage, on any boundary, was in a
  // panel before `index`.
  double sum_earlier_panels(const CollocationBoundary& boundary, std::size_t index,
                            int node) const {
    const PathPoint target = boundary.point(panels_[index].node(node));
    const std::map<std::size_t, NodeVector>& by_source = boundary.near_transitions[index][node];
    double sum = 0;
    for (const CollocationBoundary& origin : boundaries_) {
      for (std::size_t earlier = 0; earlier < index; ++earlier) {
        const SolvedPanel& solved = origin.solved[earlier];
        if (&origin == &boundary && by_source.count(earlier) > 0) {
          sum += by_source.at(earlier).dot(solved.coefficients);
          continue;
        }
        for (const FirstPassageNode& passage_node : solved.passage_nodes)
          sum += passage_node.mass * compute_transition(passage_node.point, target);
      }
    }
    return sum;
  }

  // Solves for the first-passage masses on panel `index` of `boundary`. The two boundaries are too
  // far apart for a path to hit both within one panel, so each is solved separately.
  SolvedPanel solve_panel(const CollocationBoundary& boundary, std::size_t index) {
    const Panel& panel = panels_[index];
    NodeMatrix transitions(panel.node_count(), panel.node_count());
    NodeVector arrivals(panel.node_count());
    for (int node = 0; node < panel.node_count(); ++node) {
      const Rank step = panel.node(node);
      transitions.row(node) = boundary.near_transitions[index][node].at(index);
      arrivals[node] =
          compute_arrival_mass(boundary.point(step)) - sum_earlier_panels(boundary, index, node);
    }
    SolvedPanel solved{solve_linear_system(transitions, arrivals), {}};
    quadrature_.for_each_node(panel, [&](Rank step, double weight) {
      solved.passage_nodes.push_back(
          {boundary.point(step), weight * panel.evaluate(solved.coefficients, step)});
    });
    return solved;
  }

  Rank n_;
  std::vector<CollocationBoundary> boundaries_;
  PathPoint first_point_;
  std::vector<Panel> panels_;
  Quadrature quadrature_;
};

CollocationBoundary make_lower_boundary(Rank n, const Levels& levels) {
  const Rank last = levels.ranks().last;
  return {[n, last, &levels](Rank step) {
            return PathPoint{n - last + step, levels(last - step)};
          },
          {}};
}

double approximate_one_sided_crossing(const Band& band, const Levels& levels) {
  return Collocation(band, levels.ranks().size(), {make_lower_boundary(band.n, levels)})
      .compute_crossing();
}

}  // namespace

double approximate_crossing_asymptotically(Rank n, Ranks ranks, double critical_value) {
  const double z = std::max(0.5, compute_upper_normal_quantile(critical_value));
  const auto transformed_time = [&](Rank rank) {
    return std::log((1.2 * z + std::sqrt(real(rank - 1))) / (1.2 * z + std::sqrt(real(n - rank))));
  };
  return critical_value *
         (1 + z * z * (transformed_time(ranks.last) - transformed_time(ranks.first)));
}

double approximate_crossing(const Band& band) {
  const Rank n = band.n;
  if (band.sides == 1) return approximate_one_sided_crossing(band, band.lower);
  if (band.lower.ranks().size() < n || band.mirror.ranks().size() < n) {
    return approximate_one_sided_crossing(band, band.lower) +
           approximate_one_sided_crossing(band, band.mirror);
  }
  const CollocationBoundary upper{[&band, n](Rank step) {
                                    return PathPoint{step + 1, band.upper(n - step)};
                                  },
                                  {}};
  return Collocation(band, n, {make_lower_boundary(n, band.lower), upper}).compute_crossing();
}

}  // namespace riskbound
