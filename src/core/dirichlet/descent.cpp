// The average exceeds y when sum(E[i] * (x[i] - y)) > 0, for standard exponentials E[i]. That
// probability is the integral of exp(cumulant(s)) / (2 pi i s) along any upward contour that
// crosses the real axis between 0 and the first pole. On the path of steepest descent the modulus
// of the integrand is a Gaussian in the path parameter for every sample, however small, tied or
// skewed, and the trapezoid rule is accurate to about 1e-12.
#include "dirichlet/descent.h"

#include <cmath>
#include <utility>

#include "numeric/distributions.h"
#include "numeric/search.h"
#include "numeric/tasks.h"

namespace riskbound {
namespace {

// Tolerance on values, relative to the range of the atoms, including `support_max`.
constexpr double descent_value_tolerance = 2e-15;

Derivatives evaluate_log_integrand(Cumulant& cumulant, Complex s, double y) {
  const Derivatives k = cumulant(s, y);
  const Complex inverse = reciprocal(s);
  return {k.value - logarithm(s), k.first - inverse, k.second + inverse * inverse};
}

// The saddle point `s`, with the log integrand (`height`) and its second derivative there.
// log_tail() is the saddlepoint approximation to the log tail probability.
struct Saddle {
  double s;
  double height;
  double curvature;

  double log_tail() const { return height - std::log(2 * pi * curvature) / 2; }
};

// Minimises the log integrand over real s in (0, 1 / gap). Applies Newton's method to its
// derivative times s (1 - s gap), which cancels the poles at both ends.
Saddle find_saddle(Cumulant& cumulant, double y) {
  const double gap = cumulant.maximum() - y;
  const double offset = cumulant.mean() - y;
  const double sum_mean = cumulant.count() * offset;
  const double sum_variance = cumulant.count() * (cumulant.variance() + offset * offset);
  const double root = std::sqrt(sum_mean * sum_mean + 4 * sum_variance);
  double low = 0;
  // The saddle point has s gap < count / (count + 1). Closer to the pole, Newton steps are so short
  // that they would satisfy the convergence test.
  double high = (1 - 0.5 / (cumulant.count() + 1)) / gap;
  double s = std::min(sum_mean > 0 ? 2 / (root + sum_mean) : (root - sum_mean) / (2 * sum_variance),
                      0.75 / gap);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Derivatives f = evaluate_log_integrand(cumulant, s, y);
    const double slope = f.first.real();
    const double curvature = f.second.real();
    if (slope * slope < 1e-16 * curvature) {
      return {s - slope / curvature, f.value.real(), curvature};
    }
    // In the extreme tail of a very large sample, s reaches machine precision before the test above
    // passes.
    if (std::abs(slope) < 4 * epsilon * s * curvature || high - low < 4 * epsilon * high) {
      return {s, f.value.real(), curvature};
    }
    (slope < 0 ? low : high) = s;
    s -= slope / (curvature + slope * (1 / s - gap / (1 - s * gap)));
    if (!(s > low && s < high)) s = (low + high) / 2;
  }
  throw ConvergenceError();
}

// Quadrature nodes on the path of steepest descent: the points s at which the log integrand is
// tau^2 / 2 below its value at the saddle point, for evenly spaced tau.
class DescentPath {
 public:
  DescentPath(Cumulant& cumulant, double y, const Saddle& saddle)
      : loss_count_(cumulant.count() - 1) {
    poll_interrupt();
    const Derivatives start = evaluate_log_integrand(cumulant, saddle.s, y);
    height_ = start.value.real();
    Complex s = saddle.s;
    Complex velocity(0, 1 / std::sqrt(start.second.real()));
    Complex acceleration = 0;
    Complex change = 0;  // change in `acceleration` over the last step
    nodes_.push_back({s, velocity / 2.});
    for (int index = 1;; ++index) {
      const double tau = index * spacing;
      const double gaussian = std::exp(-tau * tau / 2);
      s += spacing * (velocity + spacing * (acceleration / 2. + change / 6.));
      // A node's error is the square of its residual, and is weighted by `gaussian`.
      const double tolerance = std::min(1e-2, 3e-7 / std::sqrt(gaussian));
      const Derivatives f = solve_path_point(cumulant, y, height_ - tau * tau / 2, tolerance, s);
      velocity = -tau * reciprocal(f.first);
      const Complex previous =
          std::exchange(acceleration, -(1. + f.second * velocity * velocity) * reciprocal(f.first));
      change = index > 1 ? acceleration - previous : 0;
      nodes_.push_back({s, gaussian * velocity});
      if (std::abs(nodes_.back().weight) < 2e-13 * std::abs(nodes_.front().weight)) break;
    }
  }

  struct Tail {
    double log_probability;
    double hazard;
  };

  // Returns the log tail probability and the hazard rate at y + `shift`, from the same nodes. The
  // shift multiplies the integrand by (1 - shift * s)^loss_count_.
  Tail tail(double shift) const {
    double sum = 0;
    double density = 0;
    for (const Node& node : nodes_) {
      const Complex term =
          shift == 0 ? node.weight : node.weight * std::exp(loss_count_ * log1p(-shift * node.s));
      sum += term.imag();
      density += loss_count_ * (term * node.s * reciprocal(1. - shift * node.s)).imag();
    }
    return {height_ + std::log(sum * spacing / pi), density / sum};
  }

  bool supports_shift(double shift) const {
    return loss_count_ * std::abs(shift * nodes_.back().s) < 1.5;
  }

 private:
  static constexpr double spacing = 0.25;

  struct Node {
    Complex s;
    Complex weight;
  };

  // Moves `s` by Halley's method until the log integrand is within `tolerance` of the real value
  // `height`. Returns the derivatives there.
  static Derivatives solve_path_point(Cumulant& cumulant, double y, double height, double tolerance,
                                      Complex& s) {
    for (int iteration = 0; iteration < 50; ++iteration) {
      Derivatives f = evaluate_log_integrand(cumulant, s, y);
      const Complex residual(f.value.real() - height, std::remainder(f.value.imag(), 2 * pi));
      const Complex step =
          residual * reciprocal(f.first - residual * f.second * reciprocal(2. * f.first));
      s -= step;
      if (std::abs(residual.real()) + std::abs(residual.imag()) < tolerance) {
        f.first -= step * f.second;
        return f;
      }
    }
    throw ConvergenceError();
  }

  double loss_count_;
  double height_;
  std::vector<Node> nodes_;
};

double integrate_upper_tail(Cumulant& cumulant, double y) {
  y = std::min(y, cumulant.maximum() - descent_value_tolerance / 2);
  if (y <= cumulant.minimum()) return 1;
  const Saddle saddle = find_saddle(cumulant, y);
  // By Chernoff's bound, the probability is below the smallest positive double.
  if (saddle.height + std::log(saddle.s) < -745) return 0;
  return std::exp(DescentPath(cumulant, y, saddle).tail(0).log_probability);
}

// Returns the value that the average exceeds with probability `tail`. The search variable is
// log(maximum - value), in which the log of a small tail probability is nearly linear.
double solve_upper_quantile(Cumulant& cumulant, double tail) {
  const double maximum = cumulant.maximum();
  const double range = maximum - cumulant.minimum();
  if (range <= descent_value_tolerance) return maximum;
  const double log_tail = std::log(tail);
  const double z = compute_upper_normal_quantile(tail);
  const double deviation = std::sqrt(cumulant.variance() / (cumulant.count() + 1));
  const double gap =
      std::max(maximum - cumulant.mean() - z * deviation, (maximum - cumulant.mean()) / 4);
  RootSearch search = RootSearch::between(std::log(descent_value_tolerance / 2), std::log(range))
                          .starting_at(std::log(gap))
                          .with_slope((z + 1) * gap / deviation)
                          .with_tolerance(0.02)
                          .with_resolution(epsilon);
  const auto value_at = [&](double log_gap) { return maximum - std::exp(log_gap); };
  search.start = find_largest_feasible(
                     [&](double log_gap) {
                       return find_saddle(cumulant, value_at(log_gap)).log_tail() - log_tail - 0.01;
                     },
                     search)
                     .at;

  for (double log_gap = search.start; search.high - search.low > epsilon;) {
    const double y = value_at(log_gap);
    const DescentPath descent(cumulant, y, find_saddle(cumulant, y));
    DescentPath::Tail current = descent.tail(0);
    double shift = (current.log_probability - log_tail) / current.hazard;
    if (std::abs(shift) < descent_value_tolerance / 4) return y + shift;
    if (descent.supports_shift(shift)) {
      for (int iteration = 0; iteration < 8 && std::abs(current.log_probability - log_tail) > 1e-7;
           ++iteration) {
        current = descent.tail(shift);
        shift += (current.log_probability - log_tail) / current.hazard;
      }
      return y + shift;
    }
    (current.log_probability > log_tail ? search.high : search.low) = log_gap;
    log_gap -= shift / (maximum - y);
    if (!(log_gap > search.low && log_gap < search.high)) log_gap = (search.low + search.high) / 2;
    if (log_gap <= search.low || log_gap >= search.high) break;
  }
  return value_at(search.low);
}

}  // namespace

// For `tail` > 0.5, solves for the upper tail 1 - `tail` of the negated atoms.
double compute_descent_quantile(AtomPool& pool, const std::vector<Atom>& lower_losses,
                                double tail) {
  const double sign = tail <= 0.5 ? 1 : -1;
  Cumulant cumulant(pool, lower_losses, sign);
  const double smaller_tail = std::min(tail, 1 - tail) * (1 - sign * 1.25 * probability_tolerance);
  const double bound = pool.restore(sign * solve_upper_quantile(cumulant, smaller_tail) +
                                    2 * descent_value_tolerance);
  return std::nextafter(bound, infinity);
}

double compute_descent_tail(AtomPool& pool, const std::vector<Atom>& lower_losses, double value) {
  const double y = pool.standardise(value) - descent_value_tolerance;
  Cumulant cumulant(pool, lower_losses, 1);
  if (y <= cumulant.minimum() + descent_value_tolerance) return 1;
  if (y >= cumulant.mean())
    return std::min(1., integrate_upper_tail(cumulant, y) * (1 + probability_tolerance));
  Cumulant opposite(pool, lower_losses, -1);
  return 1 - integrate_upper_tail(opposite, -y) * (1 - probability_tolerance);
}

}  // namespace riskbound
