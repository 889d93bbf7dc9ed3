#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "band/beta_levels.h"
#include "band/statistic.h"
#include "numeric/tasks.h"

namespace riskbound {
namespace {

// The sign and magnitude of the critical value are unknown, so the search parameter is a signed
// logarithm of it: asinh(value / asinh_scale).
constexpr double asinh_scale = 1e-150;
double to_parameter(double value) {
  return std::asinh(std::clamp(value, -1e150, 1e150) / asinh_scale);
}
double to_critical_value(double parameter) { return asinh_scale * std::sinh(parameter); }

// The midpoint of the bit patterns of the non-negative `low` and `high`, which halves the number of
// doubles between them.
double compute_bitwise_midpoint(double low, double high) {
  std::uint64_t low_bits = 0;
  std::uint64_t high_bits = 0;
  std::memcpy(&low_bits, &low, sizeof low);
  std::memcpy(&high_bits, &high, sizeof high);
  low_bits += (high_bits - low_bits) / 2;
  std::memcpy(&low, &low_bits, sizeof low);
  return low;
}

// Finds the level of each rank by bisection: the u at which s(u, rank, n) reaches the critical
// value.
class LevelFinder {
 public:
  LevelFinder(Scores scores, Rank n) : scores_(std::move(scores)), n_(n) {}

  Levels find_levels(double critical_value) {
    // Levels increase with the critical value, so the cached brackets of adjacent critical values
    // enclose the new levels.
    Brackets brackets{std::vector<double>(n_, 0.), std::vector<double>(n_, 1.)};
    const auto above = cached_brackets_.lower_bound(critical_value);
    if (above != cached_brackets_.end()) brackets.high = above->second.high;
    if (above != cached_brackets_.begin()) brackets.low = std::prev(above)->second.low;
    while (bisect_brackets(brackets, critical_value)) poll_interrupt();

    std::vector<double> levels(n_);
    std::transform(brackets.low.begin(), brackets.low.end(), levels.begin(),
                   [](double level) { return level > min_level ? level : 0; });
    std::partial_sum(levels.begin(), levels.end(), levels.begin(),
                     [](double left, double right) { return std::max(left, right); });
    cache_brackets(critical_value, std::move(brackets));
    return {1, std::move(levels)};
  }

  // The critical value at which the largest single-rank crossing probability equals `tail`.
  double compute_critical_value(double tail) const {
    const Levels levels = make_stored_beta_levels(n_, {1, n_}, tail);
    const double* u = levels.boundary().levels;
    std::vector<double> ranks(n_);
    std::iota(ranks.begin(), ranks.end(), 1.);
    const std::vector<double> scores = scores_({u, u + n_}, ranks, n_);
    return *std::min_element(scores.begin(), scores.end());
  }

 private:
  static constexpr double min_level = 1e-100;

  struct Brackets {
    std::vector<double> low;
    std::vector<double> high;
  };

  // Performs one bisection step on every bracket that has not converged. Returns false if all have.
  bool bisect_brackets(Brackets& brackets, double critical_value) const {
    std::vector<double> midpoints;
    std::vector<double> ranks;
    for (Rank index = 0; index < n_; ++index) {
      const double low = brackets.low[index];
      const double high = brackets.high[index];
      if (high - low <= 4 * epsilon * high || high <= min_level) continue;
      midpoints.push_back(compute_bitwise_midpoint(low, high));
      ranks.push_back(real(index + 1));
    }
    if (ranks.empty()) return false;
    const std::vector<double> scores = scores_(midpoints, ranks, n_);
    for (std::size_t j = 0; j < ranks.size(); ++j) {
      std::vector<double>& end = scores[j] < critical_value ? brackets.low : brackets.high;
      end[static_cast<std::size_t>(ranks[j]) - 1] = midpoints[j];
    }
    return true;
  }

  // Caches `brackets`, and evicts all entries except those adjacent to `critical_value`: the root
  // search's next value lies between them.
  void cache_brackets(double critical_value, Brackets brackets) {
    const auto latest =
        cached_brackets_.insert_or_assign(critical_value, std::move(brackets)).first;
    if (latest != cached_brackets_.begin())
      cached_brackets_.erase(cached_brackets_.begin(), std::prev(latest));
    if (std::next(latest) != cached_brackets_.end())
      cached_brackets_.erase(std::next(latest, 2), cached_brackets_.end());
  }

  Scores scores_;
  Rank n_;
  std::map<double, Brackets> cached_brackets_;
};

// A statistic with a user-defined score function.
class CustomStatistic : public Statistic {
 public:
  explicit CustomStatistic(Scores scores) : scores_(std::move(scores)) {}

  // By the union bound, the calibrated band's largest single-rank crossing probability is between
  // delta / (sides * n) and delta. The search range is slightly wider.
  Band invert(Rank n, double delta, int sides) const override {
    return calibrate(make_family(n, sides, delta / (2 * sides * real(n)), delta * 1.01), n, delta);
  }

  Family family(const Band& band) const override {
    Family result = make_family(band.n, band.sides, 1e-50, 0.999);
    result.range.start = to_parameter(band.critical_value);
    return result;
  }

 private:
  // The family of bands whose largest single-rank crossing probability ranges from `low_tail` to
  // `high_tail`.
  Family make_family(Rank n, int sides, double low_tail, double high_tail) const {
    const auto finder = std::make_shared<LevelFinder>(scores_, n);
    const auto band = [finder, n, sides](double parameter) {
      Band result;
      result.n = n;
      result.sides = sides;
      result.critical_value = to_critical_value(parameter);
      result.lower = result.mirror = finder->find_levels(result.critical_value);
      return result;
    };
    // Doubles are dense near a parameter of 0. Without this resolution, a discontinuity in the
    // scores there would take 600 bisections.
    constexpr double resolution = 1e-14;
    // The range is widened by 1e-12 to allow for rounding in to_parameter().
    const double low = to_parameter(finder->compute_critical_value(low_tail)) - 1e-12;
    const double high =
        std::max(low, to_parameter(finder->compute_critical_value(high_tail))) + 1e-12;
    return {band,
            [](const Band& candidate, double scale) {
              return compute_crossing_probability(candidate, scale);
            },
            {low, high, (low + high) / 2, std::log(high_tail / low_tail) / (high - low), 0,
             resolution}};
  }

  Scores scores_;
};

// Returns previously calibrated levels for each sample size, without recalibrating.
class FrozenStatistic : public Statistic {
 public:
  explicit FrozenStatistic(std::map<Rank, Levels> levels) : levels_(std::move(levels)) {}

  Band invert(Rank n, double delta, int sides) const override {
    return {n, sides, levels_.at(n), levels_.at(n), 0, delta, true};
  }

  Family family(const Band& /*band*/) const override {
    throw std::logic_error("family() is undefined for a statistic with stored levels.");
  }

 private:
  std::map<Rank, Levels> levels_;
};

}  // namespace

std::shared_ptr<const Statistic> make_custom_statistic(Scores scores) {
  return std::make_shared<CustomStatistic>(std::move(scores));
}

std::shared_ptr<const Statistic> make_frozen_statistic(std::map<Rank, Levels> levels) {
  return std::make_shared<FrozenStatistic>(std::move(levels));
}

}  // namespace riskbound
