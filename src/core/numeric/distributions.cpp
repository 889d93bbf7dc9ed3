#include "numeric/distributions.h"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>

#include "numeric/search.h"

namespace riskbound {
namespace {

// log(count!) minus the log of Stirling's approximation to count!.
double compute_stirling_error(Rank count) {
  static const std::array<double, 16> tabulated_errors = [] {
    std::array<double, 16> errors{};
    double factorial = 1;
    for (Rank index = 1; index < 16; ++index) {
      const double k = real(index);
      factorial *= k;
      errors[index] = std::log(factorial * std::exp(k) / (std::pow(k, k) * std::sqrt(2 * pi * k)));
    }
    return errors;
  }();
  if (count < 16) return tabulated_errors[count];
  const double inverse = 1 / real(count);
  const double v = inverse * inverse;
  return inverse * (1. / 12 - v * (1. / 360 - v * (1. / 1260 - v * (1. / 1680 - v / 1188))));
}

// count * log(count / mean) - (count - mean): half the Poisson deviance.
double compute_half_deviance(double count, double mean) {
  const double excess = count - mean;
  return count * std::log1p(excess / mean) - excess;
}

// A probability stored as factor * exp(exponent), to avoid underflow.
struct ScaledProbability {
  double exponent;
  double factor;

  double value() const { return factor * std::exp(exponent); }
};

ScaledProbability compute_scaled_binomial_mass(Rank count, Rank n, Probability probability) {
  if (count == 0 || count == n) {
    const Probability per_trial = count == n ? probability : probability.complement();
    return {real(n) * (per_trial.p < 0.5 ? std::log(per_trial.p) : std::log1p(-per_trial.q)), 1};
  }
  const double successes = real(count);
  const double failures = real(n - count);
  return {compute_stirling_error(n) - compute_stirling_error(count) -
              compute_stirling_error(n - count) -
              compute_half_deviance(successes, real(n) * probability.p) -
              compute_half_deviance(failures, real(n) * probability.q),
          std::sqrt(real(n) / (2 * pi * successes * failures))};
}

// P(X >= rank) / P(X = rank) for X ~ Binomial(n, probability) and a rank above the mean. `mass` is
// P(X = rank).
double compute_tail_ratio(Rank rank, Rank n, Probability probability,
                          const ScaledProbability& mass) {
  const double a = real(rank);
  const double b = real(n - rank + 1);
  const double variance = a * b / (a + b);
  if (variance > 4e6) {
    // The Lugannani-Rice saddle-point approximation. Its error, of order variance^-1.5, is below
    // the rounding error of the series.
    const double w = std::sqrt(2 * (compute_half_deviance(a, (a + b) * probability.p) +
                                    compute_half_deviance(b, (a + b) * probability.q)));
    if (w > 0.1 && w < 30) {
      const double u = (a * probability.q - b * probability.p) / std::sqrt(variance);
      const double density = std::exp(-w * w / 2) / std::sqrt(2 * pi);
      return (std::erfc(w / std::sqrt(2.)) / 2 + density * (1 / u - 1 / w)) / mass.value();
    }
  }
  const double odds = probability.p / probability.q;
  double sum = 1;
  double term = 1;
  for (Rank count = rank; count < n && term > sum * 1e-17; ++count) {
    term *= odds * real(n - count) / real(count + 1);
    sum += term;
  }
  return sum;
}

struct BinomialTail {
  ScaledProbability probability;
  double log_slope;  // derivative of log(probability) with respect to logit(p)
};

// P(Binomial(n, probability) >= rank), for 1 <= rank <= n. For a rank below the mean, it is
// computed as 1 minus the opposite tail.
BinomialTail compute_scaled_tail(Rank rank, Rank n, Probability probability) {
  const ScaledProbability mass = compute_scaled_binomial_mass(rank, n, probability);
  const double slope = real(rank) * probability.q;
  if (slope >= real(n - rank + 1) * probability.p) {
    const double ratio = compute_tail_ratio(rank, n, probability, mass);
    return {{mass.exponent, mass.factor * ratio}, slope / ratio};
  }
  const ScaledProbability opposite_mass =
      compute_scaled_binomial_mass(n - rank + 1, n, probability.complement());
  const double tail =
      1 - opposite_mass.value() *
              compute_tail_ratio(n - rank + 1, n, probability.complement(), opposite_mass);
  return {{0, tail}, slope * mass.value() / tail};
}

Probability invert_logit(double logit) {
  const double odds = std::exp(logit);
  return {odds / (1 + odds), 1 / (1 + odds)};
}

// The initial value for the logit of a beta quantile (Abramowitz and Stegun 26.5.22). `score` is
// compute_upper_normal_quantile(tail). Far in the tail it is at least log(p) for the p that solves
// tail = (e n p / rank)^rank, since the right side is an upper bound on the binomial tail.
double compute_initial_logit(Rank rank, Rank n, double score, double log_tail) {
  const double a = 1 / (2 * real(rank) - 1);
  const double b = 1 / (2 * real(n - rank) + 1);
  const double h = 2 / (a + b);
  const double lambda = (score * score - 3) / 6;
  const double w = score * std::sqrt(h + lambda) / h - (b - a) * (lambda + 5. / 6 - 2 / (3 * h));
  const double centre = std::log(real(rank) / real(n - rank + 1));
  if (w < 0.5) return centre - 2 * w;
  return std::max(centre - 2 * w, std::log(real(rank) / real(n)) - 1 + log_tail / real(rank));
}

}  // namespace

double compute_poisson_mass(Rank count, double mean) {
  if (count < 0 || mean <= 0) return count == 0 && mean == 0 ? 1 : 0;
  if (count == 0) return std::exp(-mean);
  const double k = real(count);
  return std::exp(-compute_stirling_error(count) - compute_half_deviance(k, mean)) /
         std::sqrt(2 * pi * k);
}

double compute_binomial_mass(Rank count, Rank n, Probability probability) {
  if (count < 0 || count > n) return 0;
  return n == 0 ? 1 : compute_scaled_binomial_mass(count, n, probability).value();
}

double compute_binomial_tail(Rank rank, Rank n, Probability probability) {
  if (rank <= 0 || rank > n) return rank <= 0 ? 1 : 0;
  if (probability.p <= 0 || probability.q <= 0) return probability.p <= 0 ? 0 : 1;
  return compute_scaled_tail(rank, n, probability).probability.value();
}

Rank find_binomial_rank(double tail, Rank n, Probability probability) {
  const auto is_within_tail = [&](Rank rank) {
    return compute_binomial_tail(rank, n, probability) <= tail;
  };
  const double z = compute_upper_normal_quantile(tail);
  const double approximate_rank = real(n) * probability.p +
                                  z * std::sqrt(real(n) * probability.p * probability.q) +
                                  (z * z - 1) * (probability.q - probability.p) / 6;
  Rank high = std::clamp<Rank>(static_cast<Rank>(approximate_rank) + 2, 1, n + 1);
  Rank low = high - 1;
  for (Rank step = 1; !is_within_tail(high); step *= 2) high = std::min(n + 1, high + step);
  for (Rank step = 1; is_within_tail(low); step *= 2) low = std::max<Rank>(0, low - step);
  return find_first_rank(low + 1, high, is_within_tail);
}

double compute_upper_normal_quantile(double tail) {
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return std::sqrt(2.) * boost::math::erfc_inv(2 * std::max(tail, 1e-300), Policy());
}

BetaQuantile::BetaQuantile(double tail)
    : mirrored_(tail > 0.5),
      log_tail_(std::log(std::min(tail, 1 - tail))),
      score_(compute_upper_normal_quantile(std::min(tail, 1 - tail))) {}

// Halley's method on log(compute_binomial_tail()), which is concave in logit(p).
Probability BetaQuantile::operator()(Rank rank, Rank n) const {
  if (mirrored_) rank = n + 1 - rank;
  const auto compute_residual = [&](const BinomialTail& tail) {
    return tail.probability.exponent + std::log(tail.probability.factor) - log_tail_;
  };
  const auto to_quantile = [&](double logit) { return invert_logit(mirrored_ ? -logit : logit); };
  double logit = compute_initial_logit(rank, n, score_, log_tail_);
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Probability probability = invert_logit(logit);
    const BinomialTail tail = compute_scaled_tail(rank, n, probability);
    const double residual = compute_residual(tail);
    // The second derivative of the log tail divided by its first derivative.
    const double curvature_ratio =
        real(rank) * probability.q - real(n - rank + 1) * probability.p - tail.log_slope;
    const double newton_step = residual / tail.log_slope;
    logit -= newton_step / std::clamp(1 - newton_step * curvature_ratio / 2, 0.5, 2.);
    if (std::abs(residual) < 2e-5) return to_quantile(logit);
  }
  // Fall back on a bracketed search, which is slower but always terminates.
  constexpr double max_logit = 700;  // exp(max_logit) does not overflow
  const auto residual_at = [&](double x) {
    return compute_residual(compute_scaled_tail(rank, n, invert_logit(x)));
  };
  return to_quantile(
      find_largest_feasible(residual_at, RootSearch::between(-max_logit, max_logit)).at);
}

}  // namespace riskbound
