// Branch and bound: a guaranteed upper bound on a maximum that a grid or local search could miss.
#pragma once

#include <queue>
#include <vector>

#include "numeric/interval.h"
#include "numeric/search.h"
#include "numeric/tasks.h"

namespace riskbound {

inline constexpr int max_splits = 100'000;

// A function that is nearly constant needs many splits for a small tolerance. After this many,
// bound_maximum_by_testing() doubles its tolerance periodically, which only raises its result.
inline constexpr int max_fixed_tolerance_splits = 1024;
inline constexpr int splits_per_doubling = 32;

// Returns an upper bound on a function's maximum over the region `domain`, by best-first search.
// Throws ConvergenceError after max_splits splits.
//   upper_bound(region): at least the function's value everywhere in `region`.
//   split(region): a vector of regions that cover `region`; empty if it cannot be split.
//   stopping_value(region): a value attained in `region`, plus a tolerance. The search stops when
//     no upper bound exceeds the largest stopping value.
template <typename Region, typename UpperBound, typename Split, typename StoppingValue>
double bound_maximum(const Region& domain, const UpperBound& upper_bound, const Split& split,
                     const StoppingValue& stopping_value) {
  struct Node {
    double upper_bound;
    Region region;

    bool operator<(const Node& other) const { return upper_bound < other.upper_bound; }
  };
  std::priority_queue<Node> queue;
  queue.push({upper_bound(domain), domain});
  double threshold = -infinity;
  for (int split_count = 0; split_count < max_splits; ++split_count) {
    poll_interrupt();
    const Node node = queue.top();
    // stopping_value() costs as much as upper_bound(), so it is called on every third split only.
    if (split_count % 3 == 0 && node.upper_bound > threshold)
      threshold = std::max(threshold, stopping_value(node.region));
    const std::vector<Region> parts =
        node.upper_bound > threshold ? split(node.region) : std::vector<Region>();
    if (parts.empty()) return node.upper_bound;
    queue.pop();
    for (const Region& part : parts)
      queue.push({std::min(node.upper_bound, upper_bound(part)), part});
  }
  throw ConvergenceError();
}

// A function value at one point. `stopping_value` is `value` plus the search tolerance.
struct Evaluation {
  double value;
  double stopping_value;
};

// Like bound_maximum(), for a function whose upper bounds cost far more than testing whether a
// candidate `level` is an upper bound. `search` provides:
//   upper_bound(region), split(region): as for bound_maximum().
//   p_value_ratio(region, level): at most 1 only if `level` is an upper bound over `region`.
//   centre(region): a single-point region in `region`, such as its centre.
//   evaluate_point(point): the Evaluation at a single-point region.
// find_start() returns the first point to evaluate. Any point in `domain` is valid. The result is
// an interval from a value that the function attains to the upper bound.
template <typename Region, typename Search, typename FindStart>
Interval bound_maximum_by_testing(const Region& domain, const Search& search,
                                  const FindStart& find_start) {
  const double domain_bound = search.upper_bound(domain);
  if (search.split(domain).empty()) return {domain_bound, domain_bound};
  Evaluation incumbent = search.evaluate_point(find_start());
  double level = incumbent.stopping_value;

  struct Node {
    double p_value_ratio;
    double level;  // the level at which p_value_ratio was computed
    Region region;
    bool operator<(const Node& other) const { return p_value_ratio < other.p_value_ratio; }
  };
  // `level` never decreases, so a region that is pruned (p_value_ratio <= 1) needs no further test.
  std::priority_queue<Node> queue;
  const auto enqueue_unless_pruned = [&](const Region& region) {
    const double p_value_ratio = search.p_value_ratio(region, level);
    if (!(p_value_ratio <= 1)) queue.push({p_value_ratio, level, region});
  };
  queue.push({infinity, level, domain});
  for (int split_count = 0; !queue.empty() && level < domain_bound;) {
    poll_interrupt();
    const Node node = queue.top();
    queue.pop();
    if (node.level < level) {
      enqueue_unless_pruned(node.region);
      continue;
    }
    if (++split_count > max_splits) throw ConvergenceError();
    if (split_count > max_fixed_tolerance_splits && split_count % splits_per_doubling == 0)
      level = std::max(level, level + (level - incumbent.value));
    const std::vector<Region> parts = search.split(node.region);
    if (parts.empty()) level = std::max(level, search.upper_bound(node.region));
    // evaluate_point() is expensive. Call it only if the centre fails the test halfway between
    // incumbent.value and incumbent.stopping_value, so that each call gains part of the tolerance.
    const Region point = search.centre(node.region);
    if (split_count % 3 == 2 &&
        search.p_value_ratio(point, incumbent.value / 2 + incumbent.stopping_value / 2) > 1) {
      const Evaluation evaluation = search.evaluate_point(point);
      if (evaluation.stopping_value > incumbent.stopping_value) incumbent = evaluation;
      level = std::max(level, incumbent.stopping_value);
    }
    for (const Region& part : parts) enqueue_unless_pruned(part);
  }
  return {incumbent.value, std::min(level, domain_bound)};
}

}  // namespace riskbound
