#include "dirichlet/average.h"

#include <cmath>
#include <utility>

#include "dirichlet/descent.h"
#include "dirichlet/line.h"
#include "dirichlet/recurrence.h"

namespace riskbound {
namespace {

// Above this many losses, the rounding error of the line integral is too large.
constexpr double max_line_losses = 1e7;

// Returns true if steepest descent is faster than the line, whose cost per atom grows with the log
// of its count. If the standard deviation of the sum is many times the range, the moment expansion
// covers every atom.
bool is_descent_faster(const std::vector<Atom>& atoms, const AtomSummary& summary) {
  return atoms.size() > 100 && summary.deviation * summary.count > 32 * summary.range();
}

// The Dirichlet average of two distinct values: a scaled beta variable, with a binomial tail.
class TwoPointAverage {
 public:
  explicit TwoPointAverage(const std::vector<Atom>& atoms)
      : low_(atoms.front().value),
        support_max_(atoms.back().value),
        low_count_(static_cast<Rank>(atoms.front().count)),
        n_(low_count_ + static_cast<Rank>(atoms.back().count) - 1),
        // The error of a binomial tail, and its sensitivity to rounding of the success probability,
        // both grow as sqrt(n).
        tolerance_(probability_tolerance + 4e-14 * std::sqrt(real(n_))) {}

  double tail(double value) const {
    if (value <= low_ || value >= support_max_) return value < support_max_ ? 1 : 0;
    const Probability proportion{(value - low_) / (support_max_ - low_),
                                 (support_max_ - value) / (support_max_ - low_)};
    const double upper = compute_binomial_tail(low_count_, n_, proportion.complement());
    if (upper <= 0.5) return upper * (1 + tolerance_);
    return 1 - compute_binomial_tail(n_ + 1 - low_count_, n_, proportion) * (1 - tolerance_);
  }

  double approximate_quantile(double tail) const {
    const double target_alpha = tail - 1.25 * tolerance_ * std::min(tail, 1 - tail);
    return low_ + BetaQuantile(target_alpha)(low_count_, n_).q * (support_max_ - low_);
  }

 private:
  double low_;
  double support_max_;
  Rank low_count_;
  Rank n_;
  double tolerance_;
};

// Increases `start` in geometrically growing steps until tail(value) <= `alpha`, and returns that
// value, or `support_max` if it is reached first.
template <typename Tail>
double find_verified_quantile(double start, double support_max, double alpha, const Tail& tail) {
  const double first_step = std::max(epsilon * std::abs(start), std::numeric_limits<double>::min());
  double value = start;
  for (double step = first_step; value < support_max && !(tail(value) <= alpha); step *= 8)
    value += step;
  return value < support_max ? value : support_max;
}

// Returns the recurrence's cell count at `value`, or infinity if `atoms` are not sorted, as the
// recurrence requires.
double get_recurrence_cost(const std::vector<Atom>& atoms, double value) {
  const auto less = [](const Atom& left, const Atom& right) { return left.value < right.value; };
  return std::is_sorted(atoms.begin(), atoms.end(), less) ? count_table_cells(atoms, value)
                                                          : infinity;
}

// Returns by_recurrence() if its table at `value` is small, and otherwise by_line(). If that fails,
// uses the recurrence unless steepest descent is cheaper, in which case it returns nullopt.
template <typename ByRecurrence, typename ByLine>
std::optional<double> run_cheaper_algorithm(const std::vector<Atom>& atoms,
                                            const AtomSummary& summary, double value,
                                            const ByRecurrence& by_recurrence,
                                            const ByLine& by_line) {
  const bool is_cheap = summary.count < max_recurrence_cells / 4 &&
                        get_recurrence_cost(atoms, value) <= max_recurrence_cells;
  if (is_cheap) return by_recurrence();
  if (is_descent_faster(atoms, summary)) return std::nullopt;
  const std::optional<double> result = summary.count <= max_line_losses ? by_line() : std::nullopt;
  // Steepest descent costs about as much as this many cells.
  const double descent_cost = 3 * max_recurrence_cells + 200 * static_cast<double>(atoms.size());
  if (result || get_recurrence_cost(atoms, value) > descent_cost) return result;
  return by_recurrence();
}

std::vector<Atom> convert_to_atoms(const SampleView& losses) {
  const Ranks all{1, losses.total()};
  if (losses.size <= max_sorted_mean_records) return SortedSample(losses, all).atoms(all);
  std::vector<Atom> atoms;
  atoms.reserve(losses.size + 1);  // one extra for append_support_max()
  atoms.resize(losses.size);
  for (Rank record = 0; record < losses.size; ++record) {
    atoms[record] = {losses.values[record], losses.count(record)};
  }
  return atoms;
}

}  // namespace

std::vector<Atom> append_support_max(std::vector<Atom> losses, double support_max) {
  if (losses.empty() || losses.back().value < support_max) losses.push_back({support_max, 0});
  ++losses.back().count;
  return losses;
}

DirichletAverage::DirichletAverage(std::vector<Atom> losses, double minimum, double support_max)
    : minimum_(minimum),
      support_max_(support_max),
      atoms_(append_support_max(std::move(losses), support_max)) {}

DirichletAverage::DirichletAverage(const SampleView& losses, double support_max)
    : minimum_(compute_extent(losses.values, losses.size).minimum), support_max_(support_max) {
  if (losses.size > max_sorted_mean_records) unsorted_ = losses;
  if (losses.size <= static_cast<Rank>(max_line_atoms))
    atoms_ = append_support_max(convert_to_atoms(losses), support_max);
}

double DirichletAverage::quantile(double tail, const std::vector<Atom>& lower_losses) {
  if (tail < min_tail) return support_max_;
  if (const std::vector<Atom>* atoms = get_atoms_if_small(lower_losses)) {
    const AtomSummary summary(*atoms);
    if (summary.range() == 0) return support_max_;
    if (summary.has_safe_range() && tail < 1) {
      if (atoms->size() == 2) {
        const TwoPointAverage two_point(*atoms);
        return find_verified_quantile(two_point.approximate_quantile(tail), support_max_, tail,
                                      [&](double value) { return two_point.tail(value); });
      }
      const std::optional<double> result = run_cheaper_algorithm(
          *atoms, summary, summary.mean,
          [&] { return Recurrence(*atoms).quantile(static_cast<Rank>(summary.count) - 1, {tail}); },
          [&] { return compute_line_quantile(*atoms, summary, tail); });
      if (result) return *result;
    }
  }
  return find_verified_quantile(
      compute_descent_quantile(pool(), lower_losses, tail), support_max_, tail,
      [&](double value) { return compute_descent_tail(pool(), lower_losses, value); });
}

double DirichletAverage::tail(double value, const std::vector<Atom>& lower_losses) {
  if (value >= support_max_) return 0;
  if (const std::vector<Atom>* atoms = get_atoms_if_small(lower_losses)) {
    const AtomSummary summary(*atoms);
    if (value <= summary.minimum) return 1;
    if (summary.has_safe_range()) {
      if (atoms->size() == 2) return TwoPointAverage(*atoms).tail(value);
      const std::optional<double> result = run_cheaper_algorithm(
          *atoms, summary, value,
          [&] {
            const double probability = Recurrence(*atoms).tails(value).back();
            return is_too_near_one(probability) ? std::nullopt : std::optional(probability);
          },
          [&] { return compute_line_tail(*atoms, summary, value); });
      if (result) return *result;
    }
  }
  return compute_descent_tail(pool(), lower_losses, value);
}

const std::vector<Atom>* DirichletAverage::get_atoms_if_small(
    const std::vector<Atom>& lower_losses) {
  if (atoms_.empty() || atoms_.size() > max_line_atoms) return nullptr;
  if (lower_losses.empty()) return &atoms_;
  joined_ = lower_losses;
  auto rest = atoms_.begin();
  if (joined_.back().value == rest->value) joined_.back().count += rest++->count;
  joined_.insert(joined_.end(), rest, atoms_.end());
  return &joined_;
}

AtomPool& DirichletAverage::pool() {
  if (pool_) return *pool_;
  const double range = std::min(support_max_ - minimum_, std::numeric_limits<double>::max());
  const double scale = minimum_ < support_max_ ? range : 1;
  if (unsorted_) return pool_.emplace(*unsorted_, Support{minimum_, support_max_}, scale);
  return pool_.emplace(atoms_.size() > max_line_atoms ? std::exchange(atoms_, {}) : atoms_, scale);
}

}  // namespace riskbound
