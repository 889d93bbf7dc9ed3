// A test by betting: a fixed mixture over constant betting fractions. Under the null hypothesis its
// e-value is a non-negative supermartingale, so the reciprocal is a p-value at any stopping time.
// Every approximation in this file can only decrease the e-value. vignette("direct") has the proof.
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "numeric/distributions.h"
#include "numeric/eigen.h"
#include "numeric/search.h"
#include "numeric/tasks.h"
#include "sample/sorted_sample.h"
#include "test/bets.h"
#include "test/mean_test.h"

namespace riskbound {
namespace {

// More values than this are pooled into this many equal-width bins.
constexpr std::size_t betting_bin_count = 128;

// The mixture sum stops, in each direction, at the first log term this far below the maximum.
constexpr double log_term_cutoff = 14;

// The degree of the power series for a log e-value. It replaces a sum of over half as many
// logarithms, if that decreases the log e-value by less than `max_series_error`.
constexpr std::size_t series_degree = 20;
constexpr double max_series_error = 1e-7;

// The factors of up to `max_product_size` units, from bins of up to `max_product_bin_count` units,
// share one logarithm. Each factor is above 0.05, so their product cannot underflow.
constexpr std::size_t max_product_size = 224;
constexpr double max_product_bin_count = 8;

struct ValueBin {
  double count;
  double mean;
  double squares;  // sum of squared deviations from `mean`
  double maximum;
};

std::vector<ValueBin> bin_test_values(const TestValues& test_values,
                                      const UnitStatistics& unit_statistics) {
  const auto [minimum, maximum, has_nan] =
      compute_extent(test_values.values.data(), static_cast<Rank>(test_values.values.size()));
  const double width = (maximum - minimum) / (betting_bin_count - 1);
  std::vector<ValueBin> bins;
  if (minimum == maximum) {
    double count = 0;
    for (std::size_t index = 0; index < test_values.values.size(); ++index)
      count += unit_statistics.count(index);
    return {{count, maximum, 0, maximum}};
  }
  // Sums of squares must neither underflow nor overflow.
  if (test_values.values.size() <= betting_bin_count || !(width > 1e-140 && width < 1e140)) {
    bins.resize(test_values.values.size());
    for (std::size_t index = 0; index < test_values.values.size(); ++index) {
      const double value = test_values.values[index];
      bins[index] = {unit_statistics.count(index), value, 0, value};
    }
    return bins;
  }
  // Accumulate offsets from each bin's lower edge, to preserve precision. In `sums`, `mean` holds
  // the sum of the offsets and `squares` the sum of their squares.
  std::array<ValueBin, betting_bin_count> sums;
  sums.fill({0, 0, 0, -infinity});
  const double density = 1 / width;
  for (std::size_t index = 0; index < test_values.values.size(); ++index) {
    const double value = test_values.values[index];
    const auto bin_index =
        std::min(betting_bin_count - 1, static_cast<std::size_t>((value - minimum) * density));
    const double offset = value - (minimum + static_cast<double>(bin_index) * width);
    const double count = unit_statistics.count(index);
    ValueBin& sum = sums[bin_index];
    sum = {sum.count + count, sum.mean + count * offset, sum.squares + count * offset * offset,
           std::max(sum.maximum, value)};
  }
  bins.reserve(betting_bin_count);
  for (std::size_t bin_index = 0; bin_index < betting_bin_count; ++bin_index) {
    const ValueBin& sum = sums[bin_index];
    if (sum.count == 0) continue;
    const double offset = sum.mean / sum.count;
    const double mean =
        std::min(sum.maximum, minimum + static_cast<double>(bin_index) * width + offset);
    bins.emplace_back() = {sum.count, mean, std::max(0., sum.squares - offset * sum.mean),
                           sum.maximum};
  }
  return bins;
}

// The sum in VertexEValue::sum_log_factors(), as a power series about the centre of the values. Its
// coefficients are moments of the bins, so they serve every betting fraction and null mean.
class LogFactorSeries {
 public:
  LogFactorSeries(const std::vector<ValueBin>& bins, double minimum, double maximum)
      : centre_(minimum / 2 + maximum / 2),
        radius_(std::max(maximum - centre_, centre_ - minimum)) {
    std::array<double, series_degree> mean_moments{};
    std::array<double, series_degree> maximum_moments{};
    for (const ValueBin& bin : bins) {
      const double scaled_mean = (bin.mean - centre_) / radius_;
      const double scaled_maximum = (bin.maximum - centre_) / radius_;
      double mean_term = bin.count;
      double maximum_term = bin.squares / radius_ / radius_;
      for (std::size_t power = 0; power < series_degree; ++power) {
        mean_moments[power] += mean_term *= scaled_mean;
        maximum_moments[power] += std::exchange(maximum_term, maximum_term * scaled_maximum);
      }
      count_ += bin.count;
    }
    squares_ = maximum_moments[0];
    for (std::size_t power = 0; power < series_degree; ++power) {
      const auto order = static_cast<double>(power);
      coefficients_[power] = mean_moments[power] / (order + 1) +
                             (power > 0 ? order * maximum_moments[power - 1] / 2 : 0);
    }
  }

  // Returns a lower bound on the sum, or nullopt if its error could exceed `max_series_error`.
  std::optional<double> evaluate(double scaled_fraction, double mean) const {
    const double centre_loss = scaled_fraction * (centre_ - mean);
    const double ratio = scaled_fraction * radius_ / (1 - centre_loss);
    if (!(ratio > 0 && ratio < 0.5)) return std::nullopt;
    double series = 0;
    double ratio_power = 1;
    for (const double coefficient : coefficients_) series += coefficient * (ratio_power *= ratio);
    const double centre_term = count_ * std::log1p(-centre_loss);
    // The terms that are omitted are dominated by geometric series, since `ratio` is below 1/2.
    constexpr double next_order = series_degree + 1;
    const double error =
        2 * ratio_power * ratio * (count_ / next_order + next_order * squares_) +
        log_e_value_tolerance * (std::abs(centre_term) + 2 * ratio * (count_ + squares_));
    if (!(error < max_series_error)) return std::nullopt;
    return centre_term - series - error;
  }

 private:
  double centre_;
  double radius_;
  double count_ = 0;
  double squares_ = 0;  // within bins, in units of `radius_`
  std::array<double, series_degree> coefficients_{};
};

// The e-values of one vertex, as a function of the betting fraction and the null mean.
class VertexEValue {
 public:
  VertexEValue(const TestValues& test_values, const UnitStatistics& unit_statistics)
      : bins_(bin_test_values(test_values, unit_statistics)), spread_(unit_statistics.spread) {
    double maximum = -infinity;
    for (const ValueBin& bin : bins_) {
      minimum_ = std::min(minimum_, bin.mean);
      maximum = std::max(maximum, bin.maximum);
    }
    support_max_ = std::max(test_values.support_max, maximum);
    // The bins whose units are in `product_values_` move to the end.
    logarithm_count_ = bins_.size();
    for (std::size_t index = bins_.size(); index-- > 0;) {
      const ValueBin& bin = bins_[index];
      const auto count = static_cast<std::size_t>(std::min(bin.count, max_product_bin_count));
      if (static_cast<double>(count) != bin.count || product_size_ + count > max_product_size)
        continue;
      for (std::size_t unit = 0; unit < count; ++unit) product_values_[product_size_++] = bin.mean;
      std::swap(bins_[index], bins_[--logarithm_count_]);
    }
    for (const ValueBin& bin : bins_) {
      if (bin.squares == 0) continue;
      spread_maxima_[spread_count_] = bin.maximum;
      spread_squares_[spread_count_++] = bin.squares;
    }
    if (logarithm_count_ > series_degree / 2 && bins_.size() <= betting_bin_count)
      series_.emplace(bins_, minimum_, maximum);
  }

  double support_max() const { return support_max_; }
  double minimum() const { return minimum_; }

  // Returns a lower bound on sum(log(1 - fraction * (value - mean) / max_excess)), where
  // `max_excess` bounds value - mean.
  double compute_log_e_value(double fraction, double mean, double max_excess) const {
    const double scaled_fraction = fraction / max_excess;
    const std::optional<double> series_sum =
        series_ ? series_->evaluate(scaled_fraction, mean) : std::nullopt;
    const double max_slope = scaled_fraction / (1 - fraction);
    const double sum = (series_sum ? *series_sum : sum_log_factors(scaled_fraction, mean)) -
                       (spread_.squares > 0 ? max_slope * max_slope * spread_.squares / 2 : 0);
    // After overflow or NaN, use the conservative e-value 0.
    return std::isfinite(sum) ? sum : -infinity;
  }

  // Approximates the growth-optimal betting fraction from the first two moments.
  double approximate_optimal_fraction(double mean, double max_excess) const {
    double sum = 0;
    double squares = 0;
    for (const ValueBin& bin : bins_) {
      const double gain = (mean - bin.mean) / max_excess;
      sum += bin.count * gain;
      squares += bin.count * gain * gain;
    }
    return sum / squares;
  }

 private:
  // Each bin contributes the log factor at its mean, minus a bound on the second-order Taylor
  // remainder.
  double sum_log_factors(double scaled_fraction, double mean) const {
    const double product =
        (1 + scaled_fraction * (mean - map_array(product_values_, product_size_))).prod();
    const bool has_product = product < infinity;
    double sum = has_product ? std::log(product) : 0;
    auto absolute_sum = static_cast<double>(product_size_);
    for (std::size_t index = 0; index < (has_product ? logarithm_count_ : bins_.size()); ++index) {
      const double term =
          bins_[index].count * std::log1p(scaled_fraction * (mean - bins_[index].mean));
      sum += term;
      absolute_sum += std::abs(term);
    }
    const auto max_slopes =
        scaled_fraction / (1 - scaled_fraction * (map_array(spread_maxima_, spread_count_) - mean));
    return sum - (max_slopes.square() * map_array(spread_squares_, spread_count_)).sum() / 2 -
           log_e_value_tolerance * absolute_sum;
  }

  template <std::size_t capacity>
  static Eigen::Map<const Eigen::ArrayXd> map_array(const std::array<double, capacity>& values,
                                                    std::size_t size) {
    return {values.data(), static_cast<Eigen::Index>(size)};
  }

  std::vector<ValueBin> bins_;
  std::size_t logarithm_count_;  // of the leading bins, which each need a logarithm
  std::array<double, max_product_size> product_values_;
  std::size_t product_size_ = 0;
  // The maxima and sums of squared deviations of the bins whose values are unequal.
  std::array<double, betting_bin_count> spread_maxima_;
  std::array<double, betting_bin_count> spread_squares_;
  std::size_t spread_count_ = 0;
  std::optional<LogFactorSeries> series_;
  WithinBinSpread spread_;
  double support_max_;
  double minimum_ = infinity;
};

// A lower bound on the mixture e-value over a convex hull. For each betting fraction the log
// e-value is concave over the hull, so its minimum is at a vertex.
class MixtureEValue {
 public:
  explicit MixtureEValue(const UnitStatistics& unit_statistics) {
    vertices_.reserve(unit_statistics.vertices.size());
    for (const TestValues& test_values : unit_statistics.vertices) {
      poll_interrupt();
      vertices_.emplace_back(test_values, unit_statistics);
      support_max_ = std::max(support_max_, vertices_.back().support_max());
      minimum_ = std::min(minimum_, vertices_.back().minimum());
    }
  }

  double support_max() const { return support_max_; }
  double minimum() const { return minimum_; }

  double compute_log_e_value(double mean) const {
    if (mean >= support_max_) return mean > support_max_ || minimum_ < support_max_ ? infinity : 0;
    // A vertex with support_max <= `mean` can only increase the e-value over the hull, so any
    // positive `max_excess` is valid for it.
    const auto get_max_excess = [&](const VertexEValue& vertex) {
      return vertex.support_max() > mean ? vertex.support_max() - mean : support_max_ - mean;
    };
    const auto compute_log_term = [&](int index) {
      double minimum = infinity;
      for (const VertexEValue& vertex : vertices_) {
        minimum = std::min(minimum, vertex.compute_log_e_value(get_bets()[index].fraction, mean,
                                                               get_max_excess(vertex)));
      }
      return minimum + get_bets()[index].log_prior;
    };
    const double fraction =
        vertices_.front().approximate_optimal_fraction(mean, get_max_excess(vertices_.front()));
    const auto start = static_cast<int>(find_first_rank(
        0, bet_count - 1, [&](Rank index) { return get_bets()[index].fraction <= fraction; }));
    double max_log_term = compute_log_term(start);
    double sum = 1;  // in units of exp(max_log_term)
    for (const int step : {-1, 1}) {
      for (int index = start + step; index >= 0 && index < bet_count; index += step) {
        const double log_term = compute_log_term(index);
        if (!(log_term > max_log_term - log_term_cutoff)) break;
        sum = log_term > max_log_term ? sum * std::exp(max_log_term - log_term) + 1
                                      : sum + std::exp(log_term - max_log_term);
        max_log_term = std::max(max_log_term, log_term);
      }
    }
    return max_log_term + std::log(sum) - log_e_value_tolerance;
  }

 private:
  std::vector<VertexEValue> vertices_;
  double support_max_ = -infinity;
  double minimum_ = infinity;
};

class BettingTest : public MeanTest {
 public:
  bool is_anytime_valid() const override { return true; }
  bool is_schur_convex() const override { return true; }

 private:
  // Solves e-value = 1 / `delta` for the mean, using sqrt(log e-value), which is nearly linear in
  // it.
  double compute_unweighted_limit(const UnitStatistics& unit_statistics,
                                  double delta) const override {
    constexpr double tolerance = 1e-8;
    const MixtureEValue mixture(unit_statistics);
    const double range = mixture.support_max() - mixture.minimum();
    if (!(range > 0 && range < infinity)) return mixture.support_max();
    const NormalApproximation approximation = compute_normal_approximation(unit_statistics);
    const double critical_score = std::sqrt(-std::log(delta));
    const Root root = find_largest_feasible(
        [&](double negated_mean) {
          return critical_score -
                 std::sqrt(std::max(0., mixture.compute_log_e_value(-negated_mean)));
        },
        RootSearch::between(-mixture.support_max(), -mixture.minimum())
            .starting_at(-approximation.mean - 2 * critical_score * approximation.error)
            .with_slope(0.7 / approximation.error)
            .with_tolerance(tolerance)
            .with_resolution(epsilon * range));
    return root.feasible ? -root.at : mixture.support_max();
  }

  double compute_unweighted_p_value(const UnitStatistics& unit_statistics, double mean,
                                    double /*delta*/) const override {
    return std::min(1., std::exp(-MixtureEValue(unit_statistics).compute_log_e_value(mean)));
  }
};

}  // namespace

const MeanTest& betting_test() {
  static const BettingTest test;
  return test;
}

}  // namespace riskbound
