// One-dimensional searches. The root search returns a point on the feasible side of the root.
#pragma once

#include <algorithm>
#include <cmath>
#include <exception>
#include <optional>

#include "numeric/types.h"

namespace riskbound {

// Thrown when an iterative method reaches its iteration limit.
struct ConvergenceError : std::exception {};

// Returns compute(), or std::nullopt if it throws ConvergenceError.
template <typename Compute>
std::optional<double> try_converge(const Compute& compute) {
  try {
    return compute();
  } catch (const ConvergenceError&) {
    return std::nullopt;
  }
}

// The first rank in [low, high) at which the monotone `predicate` is true, or `high` if none.
template <typename Predicate>
Rank find_first_rank(Rank low, Rank high, const Predicate& predicate) {
  while (low < high) {
    const Rank middle = low + (high - low) / 2;
    if (predicate(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The options of find_largest_feasible(): the bracket [low, high], the initial value `start`, and
// the stopping criteria.
struct RootSearch {
  double low = 0;
  double high = 0;
  double start = 0;
  double slope = 1;       // initial estimate of the derivative
  double tolerance = 0;   // stop at a function value in (-tolerance, 0]
  double resolution = 0;  // stop when the bracket is at most this wide

  static RootSearch between(double low, double high) { return {low, high, low + (high - low) / 2}; }
  RootSearch starting_at(double x) const { return with(&RootSearch::start, x); }
  RootSearch with_slope(double x) const { return with(&RootSearch::slope, x); }
  RootSearch with_tolerance(double x) const { return with(&RootSearch::tolerance, x); }
  RootSearch with_resolution(double x) const { return with(&RootSearch::resolution, x); }

 private:
  RootSearch with(double RootSearch::*field, double value) const {
    RootSearch copy = *this;
    copy.*field = value;
    return copy;
  }
};

struct Root {
  double at;
  double slope;
  bool feasible;  // false if the function is positive even at search.low
};

// Returns the largest evaluated x at which the increasing `function` is at most 0, by the secant
// method safeguarded with bisection. With a good search.start, one evaluation is often enough.
// Boost's toms748_solve() evaluates both endpoints first, which makes calibration take 2 to 4 times
// as long.
template <typename Function>
Root find_largest_feasible(const Function& function, RootSearch search) {
  bool low_evaluated = false;
  bool high_evaluated = false;
  double x = std::clamp(search.start, search.low, search.high);
  double previous_x = x;
  double previous_value = infinity;
  while (true) {
    const double value = function(x);
    const double secant = (value - previous_value) / (x - previous_x);
    if (std::isfinite(secant) && secant > 0) search.slope = secant;

    const bool feasible = value <= 0;
    (feasible ? search.low : search.high) = x;
    (feasible ? low_evaluated : high_evaluated) = true;
    if (feasible && value > -search.tolerance) return {x, search.slope, true};
    if (search.high <= search.low) return {x, search.slope, feasible};

    const double middle = search.low + (search.high - search.low) / 2;
    const bool converged = search.high - search.low <= search.resolution || middle <= search.low ||
                           middle >= search.high;
    if (converged && low_evaluated) return {search.low, search.slope, true};

    const double step =
        std::max(std::abs(value + search.tolerance / 2) / search.slope, search.resolution / 2);
    const bool stalled = !(std::abs(value) < std::abs(previous_value) / 2);
    previous_x = x;
    previous_value = value;
    x = feasible ? x + step : x - step;
    if (converged || (x <= search.low && !low_evaluated)) {
      x = search.low;
    } else if (x >= search.high && !high_evaluated) {
      x = search.high;
    } else if (stalled || !(x > search.low && x < search.high)) {
      x = middle;
    }
  }
}

}  // namespace riskbound
