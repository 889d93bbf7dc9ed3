// Chooses the contour for the trapezoid rule in line_rule.h, and checks the error of its result. M,
// c and the aliasing terms j != 0 are defined there.
#include "dirichlet/line.h"

#include <cmath>

#include "dirichlet/line_rule.h"

namespace riskbound {
namespace {

using namespace line;

// Beyond this many blocks of nodes, steepest descent is faster: for a single tail probability, and
// for a rule that is shared by many.
constexpr int max_blocks = 24;
constexpr int max_shared_blocks = 256;

constexpr int max_line_iterations = 12;  // iteration limit; two or three usually suffice

// Accepted relative error of a tail probability for up to 100 losses. It is scaled up for larger
// samples, where the same error changes the bound less.
constexpr double line_relative_tolerance = 1e-9;

// The approximate minimiser `s` of M(s) / s on the real axis. It is used only to choose the
// contour, so its error does not affect validity.
struct ApproximateSaddle {
  double s;
  double curvature;
  double log_tail;
};

// Returns an initial value for the saddle point, from the normal approximation.
double compute_initial_saddle(const Gaps& gaps) {
  const double count = gaps.summary.count;
  const double sum_mean = count * gaps.get_gap(gaps.summary.mean);
  const double variance =
      std::pow(count * gaps.summary.deviation * gaps.scale, 2) + sum_mean * sum_mean / count;
  return std::min(2 / (std::sqrt(sum_mean * sum_mean + 4 * variance) + sum_mean),
                  0.75 / gaps.get_max_gap());
}

// Refines the initial value `s`, or returns nullopt on non-convergence. Applies Newton's method to
// s (1 - s gap) times the derivative of log(M(s) / s); that factor cancels the two nearest poles.
std::optional<ApproximateSaddle> find_approximate_saddle(const Gaps& gaps, double s) {
  const double gap = gaps.get_max_gap();
  for (int iteration = 0; iteration < max_line_iterations && s > 0 && gap > epsilon && s * gap < 1;
       ++iteration) {
    const LogMgf log_mgf = evaluate_log_mgf(gaps, s);
    const double slope = log_mgf.first - 1 / s;
    const double curvature = log_mgf.second + 1 / (s * s);
    const double predicted_decrease = slope * slope / (2 * curvature);
    const double newton = s - slope / (curvature + slope * (1 / s - gap / (1 - s * gap)));
    const bool is_inside = newton > 0 && newton * gap < 1;
    if (predicted_decrease < 0.1 && is_inside) {
      const double log_tail =
          log_mgf.log_value - predicted_decrease - std::log(2 * pi * curvature * s * s) / 2;
      return ApproximateSaddle{newton, curvature, log_tail};
    }
    s = is_inside ? newton : (s + (slope < 0 ? 1 / gap : 0)) / 2;
  }
  return std::nullopt;
}

// A line, and a real point `chernoff_s` > line.c at which Chernoff's bound covers the aliasing
// terms j > 0. `chernoff_log_mgf` is log M(chernoff_s).
struct LineContour {
  Line line;
  double chernoff_s;
  double chernoff_log_mgf;
};

// Chooses the line with the shortest period for which the aliasing terms j < 0 and j > 0 are
// negligible. c stays within three standard deviations of the saddle point, to limit cancellation.
std::optional<LineContour> choose_contour(const Gaps& gaps, const ApproximateSaddle& saddle) {
  if (saddle.log_tail < min_log_tail) return std::nullopt;
  const double log_inverse_error = -std::log(target_error) - saddle.log_tail;
  const double deviation = 1 / std::sqrt(saddle.curvature);
  const double chernoff_s =
      saddle.s + std::min(7 * deviation, 0.8 * (1 / gaps.get_max_gap() - saddle.s));
  const double chernoff_log_mgf = evaluate_log_mgf(gaps, chernoff_s).log_value;
  const double c =
      std::max(chernoff_s * log_inverse_error / (chernoff_log_mgf + 2 * log_inverse_error),
               saddle.s - 3 * deviation);
  if (!(c > 0 && c < chernoff_s)) return std::nullopt;
  const double period =
      std::max(log_inverse_error / c, (chernoff_log_mgf + log_inverse_error) / (chernoff_s - c));
  return LineContour{{c, period, saddle.log_tail}, chernoff_s, chernoff_log_mgf};
}

// Returns an upper bound on the sum of the aliasing terms j != 0, given log M(contour.chernoff_s).
double bound_aliasing_error(const LineContour& contour, double chernoff_log_mgf) {
  const Line& line = contour.line;
  return 1 / std::expm1(line.c * line.period) +
         std::exp(chernoff_log_mgf) / std::expm1((contour.chernoff_s - line.c) * line.period);
}

// Returns a bound on the error of rule.sum() in the anti-conservative direction. Aliasing only
// increases the sum, so it counts only for the opposite tail (gaps.scale < 0), where a lower bound
// is required.
double bound_one_sided_error(const TrapezoidRule& rule, const Gaps& gaps,
                             const LineContour& contour) {
  if (gaps.scale > 0) return rule.error();
  if (!(contour.chernoff_s * gaps.get_max_gap() < 1)) return infinity;
  return rule.error() +
         2 * bound_aliasing_error(contour, evaluate_log_mgf(gaps, contour.chernoff_s).log_value);
}

// The largest relative error at which a tail probability from the trapezoid rule is accepted, for a
// sample of `summary.count` losses.
double get_line_tolerance(const AtomSummary& summary) {
  return line_relative_tolerance * std::max(1., std::sqrt(summary.count / 100));
}

// Solves rule.sum(shift) = `target_alpha` for shift, by the secant method on the logarithm.
// `hazard` is the initial estimate of -d log(sum) / d shift.
double solve_line_shift(const TrapezoidRule& rule, double target_alpha, double hazard) {
  double shift = 0;
  double excess = std::log(rule.sum() / target_alpha);
  for (int iteration = 0; iteration < max_line_iterations; ++iteration) {
    const double step = excess / hazard;
    shift += step;
    if (!(std::abs(excess) > 1e-7)) break;
    const double next = std::log(rule.sum(shift) / target_alpha);
    hazard = (excess - next) / step;
    excess = next;
  }
  return shift;
}

}  // namespace

// For `value` below the mean, computes the opposite tail and returns its complement.
std::optional<double> compute_line_tail(const std::vector<Atom>& atoms, const AtomSummary& summary,
                                        double value) {
  const Gaps gaps{atoms, summary, value, (value >= summary.mean ? 1 : -1) / summary.range()};
  const std::optional<ApproximateSaddle> saddle =
      find_approximate_saddle(gaps, compute_initial_saddle(gaps));
  if (!saddle) return std::nullopt;
  if (gaps.scale < 0 && saddle->log_tail < std::log(epsilon)) return 1;
  const std::optional<LineContour> chosen_contour = choose_contour(gaps, *saddle);
  const std::optional<TrapezoidRule> rule =
      chosen_contour ? TrapezoidRule::create(gaps, chosen_contour->line, max_blocks) : std::nullopt;
  if (!chosen_contour || !rule) return std::nullopt;
  const double sum = rule->sum();
  const double error = bound_one_sided_error(*rule, gaps, *chosen_contour);
  if (!(error + bound_aliasing_error(*chosen_contour, chosen_contour->chernoff_log_mgf) <
        get_line_tolerance(summary) * sum)) {
    return std::nullopt;
  }
  return std::min(1., gaps.scale > 0 ? sum + error : 1 - (sum - error) + epsilon / 2);
}

std::optional<double> compute_line_quantile(const std::vector<Atom>& atoms,
                                            const AtomSummary& summary, double tail) {
  const double sign = tail <= 0.5 ? 1 : -1;
  const double smaller_tail = std::min(tail, 1 - tail);
  Gaps gaps{atoms, summary, summary.mean, sign / summary.range()};
  // Moves gaps.value by about `shift`, and returns the actual scaled shift. The step is taken in
  // the log of the maximum gap, which therefore stays positive.
  const auto shift_value = [&](double shift) {
    const double actual_shift = -gaps.get_max_gap() * std::expm1(-shift / gaps.get_max_gap());
    gaps.value += actual_shift / gaps.scale;
    return actual_shift;
  };
  shift_value(compute_upper_normal_quantile(smaller_tail) * summary.deviation / summary.range());
  std::optional<ApproximateSaddle> saddle =
      find_approximate_saddle(gaps, compute_initial_saddle(gaps));
  for (int iteration = 0; saddle && iteration < max_line_iterations; ++iteration) {
    const double excess = saddle->log_tail - std::log(smaller_tail);
    if (std::abs(excess) < 0.5) break;
    const double actual_shift = shift_value(excess / (summary.count * saddle->s));
    saddle = find_approximate_saddle(gaps, saddle->s / (1 - actual_shift * saddle->s));
  }
  const std::optional<LineContour> chosen_contour =
      saddle ? choose_contour(gaps, *saddle) : std::nullopt;
  if (!saddle || !chosen_contour) return std::nullopt;

  const double tolerance = get_line_tolerance(summary) * smaller_tail;
  for (int iteration = 0; iteration < max_line_iterations / 3; ++iteration) {
    const std::optional<TrapezoidRule> rule =
        TrapezoidRule::create(gaps, chosen_contour->line, max_blocks);
    if (!rule) break;
    const double error = bound_one_sided_error(*rule, gaps, *chosen_contour);
    if (!(error + bound_aliasing_error(*chosen_contour, chosen_contour->chernoff_log_mgf) <
          tolerance))
      break;
    const double margin = sign * (smaller_tail - rule->sum()) - error;
    if (margin >= 0 && margin < 2 * tolerance) return gaps.value;
    const double target_alpha = smaller_tail - sign * (error + tolerance / 2);
    gaps.value += solve_line_shift(*rule, target_alpha, summary.count * saddle->s) / gaps.scale;
    if (!(gaps.value > summary.minimum && gaps.value < summary.maximum)) break;
  }
  return std::nullopt;
}

std::vector<double> compute_line_upper_bounds(const std::vector<Atom>& atoms, double value,
                                              const std::vector<Atom>& shared,
                                              const std::vector<Atom>& lower) {
  const AtomSummary summary(atoms);
  if (!summary.has_safe_range() || value <= summary.minimum) return {};
  const Gaps gaps{atoms, summary, value, 1 / summary.range()};
  const std::optional<ApproximateSaddle> saddle =
      find_approximate_saddle(gaps, compute_initial_saddle(gaps));
  const std::optional<LineContour> chosen_contour =
      saddle ? choose_contour(gaps, *saddle) : std::nullopt;
  if (!chosen_contour) return {};
  // Halving c and doubling the period keeps the rule accurate over a wider range of tail
  // probabilities.
  const Line line{chosen_contour->line.c / 2, chosen_contour->line.period * 2,
                  chosen_contour->line.log_tail};
  std::optional<TrapezoidRule> rule = TrapezoidRule::create(
      {shared, AtomSummary(shared), value, gaps.scale}, line, max_shared_blocks);
  if (!rule) return {};

  // Losses are added in descending order, so M(c) increases and then decreases. Once it underflows,
  // the tail probability stays below `underflow_bound`.
  const double underflow_bound = std::exp(min_log_tail);
  const auto upper_bound = [&] {
    const double bound = rule->sum() + rule->error() + underflow_bound;
    return bound > 0 && bound < 1 ? bound : 1;
  };
  std::vector<double> upper_bounds{upper_bound()};
  for (auto atom = lower.rbegin(); atom != lower.rend(); ++atom) {
    for (Rank copy = 0; real(copy) < atom->count; ++copy) {
      rule->add(gaps.get_gap(atom->value));
      upper_bounds.push_back(upper_bound());
    }
  }
  return upper_bounds;
}

}  // namespace riskbound
