// A conservative approximation of Gaffke's test that needs a few passes over the values, and whose
// overestimate on a convex hull is quadratic in the hull's size. vignette("decisions") has the
// proof, under "Screening".
//
// For any scale c > 0, let b = c * (value - mean) and g = b / (1 - b), over the units and
// support_max. Gaffke's p-value is P(sum(E * b) >= 0) for standard exponentials E. If every b < 1,
// that is at most M = prod(1 / (1 - b)) times a factor that depends on sum(g^2) and sum(g^4). The
// p-value does not depend on c, so each vertex has its own.
#include <cmath>

#include "sample/sorted_sample.h"
#include "test/mean_test.h"

namespace riskbound {
namespace {

constexpr int max_saddlepoint_iterations = 8;

// The search for a scale ends with a step whose predicted decrease of log M is below this.
constexpr double saddlepoint_log_tolerance = 0.1;

// Relative tolerance, far larger than the rounding error of the sums of powers of g.
constexpr double saddlepoint_rounding_tolerance = 1e-6;

// A larger exponent would overflow the gamma function. Lowering it is conservative.
constexpr double max_modulus_exponent = 300;

// compute_log_pole_bound() is rarely the smaller bound unless support_max has a b above this.
constexpr double min_dominant_gap = 0.75;

double tilt_gap(double gap) { return gap / (1 - gap); }

// One vertex at one scale.
struct TiltedVertex {
  double scale;
  double max_gap;  // the largest b of a unit
  double log_mgf;  // log M, rounded up
};

class SaddlepointBound {
 public:
  SaddlepointBound(const UnitStatistics& unit_statistics, double mean)
      : statistics_(unit_statistics), mean_(mean) {}

  double compute_p_value() const {
    std::vector<TiltedVertex> tilted;
    double log_chernoff = -infinity;
    double scale = approximate_scale();
    bool is_pole_dominant = false;
    for (const TestValues& vertex : statistics_.vertices) {
      const double max_value = compute_max_value(vertex);
      scale = find_saddlepoint(vertex, max_value, scale);
      tilted.push_back(tilt_vertex(vertex, max_value, scale));
      const double gap = scale * (vertex.support_max - mean_);
      is_pole_dominant = is_pole_dominant || gap > min_dominant_gap;
      tilted.back().log_mgf -= std::log1p(-gap);
      if (!(gap < 1 && std::isfinite(tilted.back().log_mgf))) return 1;
      log_chernoff = std::max(log_chernoff, tilted.back().log_mgf);
    }
    double log_p_value =
        std::min(log_chernoff, compute_log_modulus_bound(tilted)) + bound_pooling_error(tilted);
    if (is_pole_dominant) log_p_value = std::min(log_p_value, compute_log_pole_bound());
    if (!(log_p_value < 0)) return 1;
    return std::exp(log_p_value) * (1 + saddlepoint_rounding_tolerance) +
           std::numeric_limits<double>::min();
  }

 private:
  static double compute_max_value(const TestValues& vertex) {
    return compute_extent(vertex.values.data(), static_cast<Rank>(vertex.values.size())).maximum;
  }

  // The saddlepoint of the first vertex under the normal approximation.
  double approximate_scale() const {
    const TestValues& vertex = statistics_.vertices.front();
    double sum = vertex.support_max - mean_;
    double squares = sum * sum;
    for (std::size_t index = 0; index < vertex.values.size(); ++index) {
      const double gap = vertex.values[index] - mean_;
      sum += statistics_.count(index) * gap;
      squares += statistics_.count(index) * gap * gap;
    }
    return (std::sqrt(sum * sum + 4 * squares) - sum) / (2 * squares);
  }

  // `max_value` is the largest value of `vertex`. The result's `log_mgf` omits support_max, and is
  // Inf unless every b < 1.
  TiltedVertex tilt_vertex(const TestValues& vertex, double max_value, double scale) const {
    const double max_gap = scale * (max_value - mean_);
    if (!(scale > 0 && max_gap < 1)) return {scale, max_gap, infinity};
    double log_mgf = 0;
    double product = 1;  // factors are batched, so that few logarithms are needed
    double absolute_sum = 0;
    double error_factor = real(static_cast<Rank>(vertex.values.size()));
    for (std::size_t index = 0; index < vertex.values.size(); ++index) {
      const double gap = scale * (vertex.values[index] - mean_);
      const double count = statistics_.count(index);
      absolute_sum += count * std::abs(gap);
      if (count == 1 && product > 1e-100 && product < 1e100) {
        product *= 1 - gap;
      } else {
        log_mgf -= count * std::log1p(-gap) + (product == 1 ? 0 : std::log(product));
        product = 1;
        error_factor += std::abs(log_mgf);
      }
    }
    error_factor += absolute_sum / (1 - std::max(0., max_gap));
    log_mgf += 8 * epsilon * error_factor - std::log(product);
    if (!std::isfinite(log_mgf)) log_mgf = infinity;
    return {scale, max_gap, log_mgf};
  }

  // Approximately minimises M / scale, by Newton's method on its derivative with the two nearest
  // poles cancelled. Every scale gives a valid bound.
  double find_saddlepoint(const TestValues& vertex, double max_value, double scale) const {
    const double max_distance = std::max(max_value, vertex.support_max) - mean_;
    if (scale * max_distance > 0.99) scale = 0.75 / max_distance;
    for (int iteration = 0; iteration < max_saddlepoint_iterations; ++iteration) {
      const double pole = tilt_gap(scale * (vertex.support_max - mean_));
      double slope = pole - 1;
      double curvature = pole * pole + 1;
      for (std::size_t index = 0; index < vertex.values.size(); ++index) {
        const double tilted_gap = tilt_gap(scale * (vertex.values[index] - mean_));
        slope += statistics_.count(index) * tilted_gap;
        curvature += statistics_.count(index) * tilted_gap * tilted_gap;
      }
      const double next = scale * (1 - slope / (curvature + slope * (1 - pole)));
      if ((next - scale) * slope <= 0 && next > 0 && next * max_distance < 1) {
        if (slope * slope < 2 * curvature * saddlepoint_log_tolerance) return next;
        scale = next;
      } else {
        scale = slope > 0 ? scale / 2 : 2 * scale / (1 + std::max(0., scale * max_distance));
      }
    }
    return scale;
  }

  // Bounds on the deviations of b from its pool's mean, anywhere in the hull.
  struct Deviation {
    double norm;       // the Euclidean norm
    double max_slope;  // the derivative of -log(1 - b); Inf if b may reach 1
  };

  Deviation bound_deviation(const std::vector<TiltedVertex>& tilted) const {
    const WithinBinSpread& spread = statistics_.spread;
    double scale = 0;
    double max_gap = -infinity;
    for (const TiltedVertex& vertex : tilted) {
      scale = std::max(scale, vertex.scale);
      max_gap = std::max(max_gap, vertex.max_gap);
    }
    // The maximum covers the underflow of `spread.squares`.
    const double norm = scale * std::max(std::sqrt(spread.squares), spread.maximum);
    return {norm, 1 / std::max(0., 1 - max_gap - norm)};
  }

  // Bounds the second-order Taylor remainder of log M about the pools' means.
  double bound_pooling_error(const std::vector<TiltedVertex>& tilted) const {
    const Deviation deviation = bound_deviation(tilted);
    return std::pow(deviation.norm * deviation.max_slope, 2) / 2;
  }

  // Bounds the inversion integral by that of its modulus. That needs a lower bound on sum(g^2) that
  // is affine over the hull, and an upper bound on sum(g^4). The pole at 0 adds 1 to both.
  double compute_log_modulus_bound(const std::vector<TiltedVertex>& tilted) const {
    const Deviation deviation = bound_deviation(tilted);
    const std::size_t size = statistics_.vertices.front().values.size();
    const double vertex_weight = 1 / static_cast<double>(tilted.size());
    std::vector<double> gaps(tilted.size());
    std::vector<double> squares(tilted.size(), 1);
    double fourth_powers = 0;
    for (std::size_t index = 0; index <= size; ++index) {
      double low = infinity;
      double high = -infinity;
      double centre = 0;
      for (std::size_t vertex = 0; vertex < tilted.size(); ++vertex) {
        const TestValues& test_values = statistics_.vertices[vertex];
        const double value = index < size ? test_values.values[index] : test_values.support_max;
        const double gap = gaps[vertex] = tilted[vertex].scale * (value - mean_);
        low = std::min(low, gap);
        high = std::max(high, gap);
        centre += vertex_weight * gap;
      }
      const double count = index < size ? statistics_.count(index) : 1;
      const double max_square = std::pow(std::max(-tilt_gap(low), tilt_gap(high)), 2);
      fourth_powers += count * max_square * max_square;
      // g^2 is convex for b > -1/2, so it is at least its tangent at `centre`. Elsewhere, use its
      // minimum.
      const bool is_convex = low - deviation.norm > -0.5;
      const double point = is_convex ? centre : std::min(0., high + deviation.norm);
      const double inverse = 1 / (1 - point);
      const double square = count * point * inverse * point * inverse;
      const double slope = is_convex ? 2 * count * point * inverse * inverse * inverse : 0;
      for (std::size_t vertex = 0; vertex < tilted.size(); ++vertex)
        squares[vertex] += square + slope * (gaps[vertex] - point);
    }
    // Minkowski's inequality adds the deviations. The derivative of g is at most max_slope^2.
    const double fourth_norm =
        std::sqrt(std::sqrt(fourth_powers)) + deviation.norm * std::pow(deviation.max_slope, 2);
    const double min_squares = *std::min_element(squares.begin(), squares.end());
    const double exponent =
        std::min(min_squares * min_squares / (1 + std::pow(fourth_norm, 4)), max_modulus_exponent);
    if (!(min_squares > 1 && exponent > 1.01)) return infinity;
    double log_bound = -infinity;
    for (std::size_t vertex = 0; vertex < tilted.size(); ++vertex)
      log_bound = std::max(log_bound, tilted[vertex].log_mgf - std::log(squares[vertex]) / 2);
    return log_bound + std::log(std::sqrt(exponent / (4 * pi)) * std::tgamma((exponent - 1) / 2) /
                                std::tgamma(exponent / 2));
  }

  // At the scale where support_max has b = 1, P(E + Y >= 0) <= E exp(Y) for the sum Y over the
  // units. This is tight if support_max is far above their values.
  double compute_log_pole_bound() const {
    std::vector<TiltedVertex> tilted;
    double log_bound = -infinity;
    for (const TestValues& vertex : statistics_.vertices) {
      const double scale = (1 - 4 * epsilon) / (vertex.support_max - mean_);
      tilted.push_back(tilt_vertex(vertex, compute_max_value(vertex), scale));
      log_bound = std::max(log_bound, tilted.back().log_mgf);
    }
    return log_bound < infinity ? log_bound + bound_pooling_error(tilted) : infinity;
  }

  const UnitStatistics& statistics_;
  double mean_;
};

class SaddlepointTest : public MeanTest {
  double compute_unweighted_limit(const UnitStatistics& unit_statistics,
                                  double delta) const override {
    return gaffke_test().compute_limit(unit_statistics, delta);
  }

  double compute_unweighted_p_value(const UnitStatistics& unit_statistics, double mean,
                                    double /*delta*/) const override {
    return SaddlepointBound(unit_statistics, mean).compute_p_value();
  }
};

}  // namespace

const MeanTest& saddlepoint_test() {
  static const SaddlepointTest test;
  return test;
}

}  // namespace riskbound
