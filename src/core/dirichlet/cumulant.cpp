#include "dirichlet/cumulant.h"

#include <cmath>
#include <utility>

#include "numeric/eigen.h"
#include "numeric/tasks.h"
#include "numeric/types.h"

namespace riskbound {
namespace {

// At this radius Expansion::distant is empty, since standardised atoms have |value| <= 1.
constexpr double min_expansion_radius = 0.125;

// Returns a * b without std::complex's NaN recovery, which prevents register allocation in loops.
Complex multiply_complex(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Evaluates the cumulant generating function of `atoms` and its derivatives term by term. Factors
// are multiplied in batches, so that each batch needs only one logarithm.
Derivatives sum_cumulant_terms(const std::vector<Atom>& atoms, Complex s, double y) {
  Derivatives sum;
  for (auto atom = atoms.begin(); atom != atoms.end();) {
    Complex first = 0;
    Complex second = 0;
    Complex product = 1;
    double count = 1;
    // A batch ends at a count above 4, or before `product` can overflow or underflow.
    for (double magnitude = 1;
         atom != atoms.end() && count <= 4 && magnitude < 1e50 && magnitude > 1e-50;) {
      const double gap = atom->value - y;
      const Complex factor = 1. - s * gap;
      const Complex tilted_gap = gap * reciprocal(factor);
      count = atom++->count;
      first += count * tilted_gap;
      second += count * multiply_complex(tilted_gap, tilted_gap);
      for (int copy = 0; count <= 4 && copy < count; ++copy)
        product = multiply_complex(product, factor);
      magnitude = std::abs(product.real()) + std::abs(product.imag());
    }
    if (count > 4) sum.value -= count * log1p(-s * (std::prev(atom)->value - y));
    if (product != 1.) sum.value -= logarithm(product);
    sum.first += first;
    sum.second += second;
  }
  return sum;
}

double sum_atom_counts(const std::vector<Atom>& atoms) {
  double total = 0;
  for (const Atom& atom : atoms) total += atom.count;
  return total;
}

double compute_atom_median(const std::vector<Atom>& ascending) {
  double remaining_count = sum_atom_counts(ascending) / 2;
  auto atom = ascending.begin();
  while ((remaining_count -= atom->count) > 0) ++atom;
  return atom->value;
}

// Returns the mean of `losses` and `support_max`. It sums differences from `support_max`, to
// preserve precision for values far from 0.
double compute_mean_with_support_max(const SampleView& losses, double support_max) {
  const double weight = 1 / real(losses.total() + 1);
  double half_distance = 0;
  for (Rank record = 0; record < losses.size; ++record) {
    half_distance += weight * losses.count(record) * (losses.values[record] / 2 - support_max / 2);
  }
  return 2 * (support_max / 2 + half_distance);
}

}  // namespace

// Accumulates the power sums of `value * radius` that are the coefficients of a Taylor series of
// the cumulant generating function. Atoms too large for it to converge quickly are kept in
// `distant`.
void Expansion::add(const std::vector<Atom>& atoms, double radius) {
  constexpr std::size_t lane_count = 8;
  using Batch = Eigen::Array<double, lane_count, 1>;
  std::array<Batch, order + 1> sums;
  sums.fill(Batch::Zero());
  for (std::size_t start = 0; start < atoms.size(); start += lane_count) {
    Batch values = Batch::Zero();
    Batch powers = Batch::Zero();
    for (std::size_t index = start; index < std::min(atoms.size(), start + lane_count); ++index) {
      const Atom& atom = atoms[index];
      if (std::abs(atom.value) * radius > 0.25) {
        distant.push_back(atom);
      } else {
        values[static_cast<Eigen::Index>(index - start)] = atom.value * radius;
        powers[static_cast<Eigen::Index>(index - start)] = atom.count;
      }
    }
    for (Batch& sum : sums) {
      sum += powers;
      powers *= values;
    }
  }
  for (int power = 0; power <= order; ++power) moments[power] += sums[power].sum();
}

AtomPool::AtomPool(std::vector<Atom> atoms, double scale)
    : atoms_(std::move(atoms)),
      centre_(compute_atom_median(atoms_)),
      scale_(scale),
      minimum_(standardise(atoms_.front().value)) {
  for (Atom& atom : atoms_) atom.value = standardise(atom.value);
}

AtomPool::AtomPool(const SampleView& losses, Support range, double scale)
    : unsorted_(losses),
      centre_(compute_mean_with_support_max(losses, range.support_max)),
      scale_(scale),
      minimum_(standardise(range.support_min)) {
  atoms_.push_back({standardise(range.support_max), 1});
}

const Expansion& AtomPool::expansion(int log2_radius) {
  const auto [cached, is_new] = expansions_.try_emplace(log2_radius);
  if (!is_new) return cached->second;
  const double radius = std::ldexp(1., log2_radius);
  constexpr Rank batch_size = 2048;
  std::vector<Atom> batch;
  for (Rank start = 0; start < unsorted_.size; start += batch_size) {
    poll_interrupt();
    batch.resize(std::min(batch_size, unsorted_.size - start));
    Rank index = start;
    for (Atom& atom : batch) {
      atom = {standardise(unsorted_.values[index]), unsorted_.count(index)};
      ++index;
    }
    cached->second.add(batch, radius);
  }
  poll_interrupt();
  cached->second.add(atoms_, radius);
  return cached->second;
}

Cumulant::Cumulant(AtomPool& pool, std::vector<Atom> lower_atoms, double sign)
    : pool_(pool), lower_atoms_(std::move(lower_atoms)), sign_(sign) {
  for (Atom& atom : lower_atoms_) atom.value = pool.standardise(atom.value);
  const double low = lower_atoms_.empty() ? pool.minimum() : lower_atoms_.front().value;
  const double high = pool.maximum();
  minimum_ = sign > 0 ? low : -high;
  maximum_ = sign > 0 ? high : -low;

  expand(min_expansion_radius);
  count_ = expansion_.moments[0];
  mean_ = expansion_.moments[1] / radius_ / count_;
  variance_ = std::max(0., expansion_.moments[2] / (radius_ * radius_) / count_ - mean_ * mean_);
}

void Cumulant::expand(double radius) {
  const int log2_radius = std::ilogb(std::max(radius, min_expansion_radius));
  radius_ = std::ldexp(1., log2_radius);
  expansion_ = pool_.expansion(log2_radius);
  expansion_.add(lower_atoms_, radius_);
  for (int power = 1; power <= Expansion::order; power += 2) expansion_.moments[power] *= sign_;
  for (Atom& atom : expansion_.distant) atom.value *= sign_;
}

Derivatives Cumulant::operator()(Complex s, double y) {
  // 1 - s (x - y) = (1 + s y) (1 - t x) with t = s / (1 + s y), so the moments do not depend on y.
  const Complex inverse_factor = reciprocal(1. + s * y);
  const Complex t = s * inverse_factor;
  const double modulus = std::sqrt(t.real() * t.real() + t.imag() * t.imag());
  if (modulus > radius_ || (modulus < radius_ / 4 && radius_ > min_expansion_radius))
    expand(2 * modulus);

  const Complex u = t / radius_;
  Complex series = 0;
  Complex first_derivative = 0;
  Complex second_derivative = 0;
  for (int power = Expansion::order; power >= 1; --power) {
    series = multiply_complex(series + expansion_.moments[power] / power, u);
    second_derivative = multiply_complex(second_derivative, u) + first_derivative;
    first_derivative = multiply_complex(first_derivative, u) + expansion_.moments[power];
  }
  const double near_count = expansion_.moments[0];
  const Complex du = inverse_factor * inverse_factor / radius_;
  const Complex tilted_y = y * inverse_factor;
  const Derivatives result{series - near_count * log1p(s * y),
                           first_derivative * du - near_count * tilted_y,
                           (second_derivative * du - 2. * first_derivative * tilted_y) * du +
                               near_count * tilted_y * tilted_y};

  const Derivatives distant = sum_cumulant_terms(expansion_.distant, s, y);
  return {result.value + distant.value, result.first + distant.first,
          result.second + distant.second};
}

}  // namespace riskbound
