// Let S = sum(E[i] * gap[i]), for standard exponentials E[i], have the moment generating function
// M. By Poisson's summation formula, the trapezoid rule for M(s) / (2 pi i s) on the line Re(s) =
// c, with step 2 pi / L, gives the sum of exp(c j L) P(S > j L) over all integers j. The term j = 0
// is the tail probability. The others, the aliasing terms, are non-negative.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "dirichlet/summary.h"
#include "numeric/eigen.h"
#include "numeric/tasks.h"

namespace riskbound::line {

inline constexpr int lane_count = 8;  // nodes per vectorised block

// Target for the aliasing error and the truncation error, relative to the tail probability.
inline constexpr double target_error = 1e-10;

// Relative rounding error per factor of M: from its gap, its tilting, and one real and one complex
// multiplication.
inline constexpr double factor_error = 8 * epsilon;

// Smaller log tail probabilities require an algorithm that works in log space.
inline constexpr double min_log_tail = -500;

using Lanes = Eigen::Array<double, lane_count, 1>;

// One complex number for each node of a block.
struct Block {
  Lanes real;
  Lanes imag;

  Block operator*(const Block& other) const {
    return {real * other.real - imag * other.imag, real * other.imag + imag * other.real};
  }
  Lanes norm() const { return real.square() + imag.square(); }
  Block reciprocal() const {
    const Lanes inverse = norm().inverse();
    return {real * inverse, -imag * inverse};
  }
};

// Returns product * base^exponent, for `exponent` >= 1, by repeated squaring.
inline Block multiply_by_power(Block product, Block base, Rank exponent) {
  for (; exponent > 1; exponent /= 2, base = base * base) {
    if (exponent % 2 == 1) product = product * base;
  }
  return product * base;
}

// The scaled differences (atom - `value`) * `scale`, where |scale| is 1 / range. A negative `scale`
// gives the opposite tail.
struct Gaps {
  const std::vector<Atom>& atoms;
  const AtomSummary& summary;
  double value;
  double scale;

  double get_gap(double loss) const { return (loss - value) * scale; }
  double get_max_gap() const { return get_gap(scale > 0 ? summary.maximum : summary.minimum); }
};

// log M and its derivatives at a real point c. With tilted_gap = gap / (1 - c gap),
//   M(c + i t) = M(c) / prod(1 - i t tilted_gap).
struct LogMgf {
  double log_value = 0;  // log M(c)
  double first = 0;      // its first and second derivatives
  double second = 0;
};

// Evaluates log M at `c`, and calls `visit` with each tilted gap and its count. Factors are
// multiplied in batches, so that each batch needs only one logarithm.
template <typename Visit>
LogMgf evaluate_log_mgf(const Gaps gaps, double c, const Visit& visit) {
  double log_value = 0;
  double first = 0;
  double second = 0;
  for (auto atom = gaps.atoms.begin(); atom != gaps.atoms.end();) {
    double product = 1;
    double count = 1;
    double factor = 1;
    while (atom != gaps.atoms.end() && count == 1 && product < 1e100 && product > 1e-100) {
      const double gap = gaps.get_gap(atom->value);
      count = atom++->count;
      factor = 1 - c * gap;
      const double tilted_gap = gap / factor;
      visit(Atom{tilted_gap, count});
      first += count * tilted_gap;
      second += count * tilted_gap * tilted_gap;
      product *= factor;
    }
    log_value -= std::log(product) + (count > 1 ? (count - 1) * std::log(factor) : 0);
  }
  return {log_value, first, second};
}

inline LogMgf evaluate_log_mgf(const Gaps& gaps, double c) {
  return evaluate_log_mgf(gaps, c, [](const Atom&) {});
}

// The contour Re(s) = `c`, and the period L. heights() returns Im(s) at the nodes of a block.
struct Line {
  double c;
  double period;
  double log_tail;  // approximate log tail probability

  double step() const { return 2 * pi / period; }
  Lanes heights(std::size_t block) const {
    return step() * (Lanes::LinSpaced(1, lane_count) + static_cast<double>(block * lane_count));
  }
};

// The trapezoid rule on one line. Its terms are stored divided by M(c).
class TrapezoidRule {
 public:
  // Adds blocks of nodes until the truncation error is negligible relative to exp(line.log_tail).
  // Returns nullopt if that takes more than `max_blocks`, or M(c) is out of range.
  static std::optional<TrapezoidRule> create(const Gaps& gaps, const Line& line, int max_blocks) {
    if (!(line.c * gaps.get_max_gap() < 1)) return std::nullopt;
    std::vector<Atom> tilted_gaps(gaps.atoms.size());
    Atom* next = tilted_gaps.data();
    const LogMgf log_mgf =
        evaluate_log_mgf(gaps, line.c, [&](const Atom& tilted_gap) { *next++ = tilted_gap; });
    if (!(std::abs(log_mgf.log_value) < -min_log_tail)) return std::nullopt;
    TrapezoidRule rule(line, log_mgf, gaps.summary.count, max_blocks);
    const double truncation_tolerance =
        target_error * std::exp(std::min(0., line.log_tail - log_mgf.log_value));
    // |M| decays no faster than its normal approximation, so the nodes must extend at least to
    // `cutoff`.
    const double cutoff = std::sqrt(-2 * std::log(truncation_tolerance) / log_mgf.second);
    if (cutoff > max_blocks * lane_count * line.step()) return std::nullopt;
    for (int block = 0; block < max_blocks; ++block) {
      rule.add_block(tilted_gaps);
      if (rule.truncation_error_ < truncation_tolerance) return rule;
    }
    return std::nullopt;
  }

  // Returns the rule's sum at gaps.value plus the scaled `shift`, which multiplies the integrand by
  // (1 - shift * s)^losses. error() covers only `shift` = 0; other shifts only propose iterates.
  double sum(double shift = 0) const {
    const auto losses = static_cast<Rank>(count_) - 1;
    const double shift_factor = 1 - shift * line_.c;
    Lanes total = Lanes::Zero();
    for (std::size_t block = 0; block < terms_.size(); ++block) {
      if (shift == 0) {
        total += terms_[block].real;
      } else {
        const Block base{Lanes::Ones(), -shift / shift_factor * line_.heights(block)};
        total += multiply_by_power(terms_[block], base, losses).real;
      }
    }
    const double growth = shift == 0 ? 1 : std::exp(real(losses) * std::log1p(-shift * line_.c));
    return growth * mgf_ * (1 / line_.c + 2 * total.sum()) / line_.period;
  }

  // Returns a bound on the truncation and rounding error of sum().
  double error() const {
    return mgf_ * (truncation_error_ + factor_error * error_factor_count_ * magnitude_);
  }

  // Adds one loss, whose `gap` must satisfy c * gap < 1. No term grows in modulus, so the error
  // bounds remain valid.
  void add(double gap) {
    const double factor = 1 - line_.c * gap;
    const double tilted_gap = gap / factor;
    for (std::size_t block = 0; block < terms_.size(); ++block) {
      // Divides `term` by 1 - i tangent.
      Block& term = terms_[block];
      const Lanes tangent = tilted_gap * line_.heights(block);
      const Lanes inverse = (1 + tangent.square()).inverse();
      const Lanes next_real = (term.real - term.imag * tangent) * inverse;
      term.imag = (term.imag + term.real * tangent) * inverse;
      term.real = next_real;
    }
    mgf_ /= factor;
    ++count_;
    error_factor_count_ += 2 + std::abs(line_.c * tilted_gap);
  }

 private:
  // A factor's rounding error is amplified by c * |tilted_gap| near a pole. `error_factor_count_`
  // bounds the sum of these by the Cauchy-Schwarz inequality.
  TrapezoidRule(const Line& line, const LogMgf& log_mgf, double count, int max_blocks)
      : line_(line),
        mgf_(std::exp(log_mgf.log_value)),
        count_(count),
        error_factor_count_(count + line.c * std::sqrt(count * log_mgf.second) +
                            std::abs(log_mgf.log_value) + max_blocks),
        magnitude_(1 / (line.c * line.period)) {}

  void add_block(const std::vector<Atom>& tilted_gaps) {
    poll_interrupt();
    const Lanes heights = line_.heights(terms_.size());
    Lanes re = Lanes::Ones();
    Lanes im = Lanes::Zero();
    for (const Atom& tilted_gap : tilted_gaps) {
      if (tilted_gap.count > 1) continue;
      const Lanes tangent = tilted_gap.value * heights;
      const Lanes next_real = re + im * tangent;
      im -= re * tangent;
      re = next_real;
    }
    Block product{re, im};
    for (const Atom& tilted_gap : tilted_gaps) {
      if (tilted_gap.count == 1) continue;
      const Block base{Lanes::Ones(), -tilted_gap.value * heights};
      product = multiply_by_power(product, base, static_cast<Rank>(tilted_gap.count));
    }
    terms_.push_back((product * Block{Lanes::Constant(line_.c), heights}).reciprocal());
    magnitude_ += 2 * terms_.back().norm().sqrt().sum() / line_.period;
    // log|M| is concave in log(height), so beyond the last node |M| decays at least as fast as
    // height^-power.
    const Lanes norms = product.norm();
    const double power = std::log(norms[lane_count - 1] / norms[lane_count - 2]) /
                         (2 * std::log(heights[lane_count - 1] / heights[lane_count - 2]));
    const bool decays = power > 0.5 && power < infinity;
    truncation_error_ = decays ? 1 / (pi * power * std::sqrt(norms[lane_count - 1])) : infinity;
  }

  Line line_;
  double mgf_;
  double count_;
  double error_factor_count_;
  double magnitude_;  // sum of the moduli of all terms
  double truncation_error_ = infinity;
  std::vector<Block> terms_;
};

}  // namespace riskbound::line
