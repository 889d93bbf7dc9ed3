#include "bound/searched_p_value.h"

#include <algorithm>
#include <cmath>

#include "numeric/types.h"

namespace riskbound {

// The secant method, on a scale on which a limit is nearly linear. A limit may also be a step
// function, so only the width of the bracket ends the search. find_largest_feasible() would bisect
// the whole range of alpha after one slow step, which doubles the number of evaluations.
double search_p_value(const std::function<double(double)>& compute_limit_at, double target,
                      double delta, double max_resolution) {
  constexpr double min_alpha = 1e-30;
  constexpr double max_alpha = 0.999;
  constexpr double score_offset = 2;
  const auto to_score = [](double alpha) { return std::sqrt(score_offset - std::log(alpha)); };

  double feasible = infinity;  // the smallest alpha that meets `target`
  double infeasible = 0;       // the largest that does not
  double previous_score = 0;
  double previous_excess = std::nan("");
  double stride = 0.25;
  double previous_width = infinity;
  int slow_step_count = 0;
  for (double alpha = delta;;) {
    const double limit = compute_limit_at(alpha);
    const bool is_feasible = limit <= target;
    (is_feasible ? feasible : infeasible) = alpha;
    if (infeasible >= max_alpha) return 1;
    const double width = std::log(feasible / infeasible);
    // Up to alpha = 0.3, the second term is under 1% of its normal score.
    const double resolution =
        std::min(max_resolution, 0.004 * std::max(1., std::pow(std::log(alpha), 2)));
    if (feasible <= min_alpha || width <= resolution) return feasible;

    const double score = to_score(alpha);
    const double excess = limit - target;
    const double slope = (excess - previous_excess) / (score - previous_score);
    const bool has_slope = slope > 0 && slope < infinity;
    slow_step_count = width <= previous_width / 2 && width < infinity ? 0 : slow_step_count + 1;
    previous_score = score;
    previous_excess = excess;
    previous_width = width;
    double distance = has_slope ? std::abs(excess) / slope : 0;
    if (!has_slope || slow_step_count > 3) {
      distance = std::max(distance, stride);
      stride *= 2;
    }
    const double next_score = std::max(0., score + (is_feasible ? distance : -distance));
    alpha = std::exp(score_offset - next_score * next_score);
    if (width < infinity && (!has_slope || slow_step_count > 1 || width < 2 * resolution ||
                             alpha < infeasible || alpha > feasible)) {
      alpha = std::sqrt(feasible) * std::sqrt(infeasible);
    } else {
      const double min_ratio = std::exp(0.9 * resolution);
      alpha = std::clamp(alpha, infeasible * min_ratio, feasible / min_ratio);
      alpha = std::clamp(alpha, min_alpha, max_alpha);
    }
  }
}

}  // namespace riskbound
