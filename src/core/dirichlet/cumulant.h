// The cumulant generating function of sum(E[i] * (x[i] - y)), where the E[i] are independent
// standard exponentials and the x[i] are atoms.
#pragma once

#include <array>
#include <complex>
#include <map>
#include <vector>

#include "numeric/types.h"
#include "sample/sorted_sample.h"

namespace riskbound {

using Complex = std::complex<double>;

// A power series for the cumulant generating function. Atoms with |value| * radius <= 1/4
// contribute to `moments`; the others are stored in `distant` and summed directly.
struct Expansion {
  static constexpr int order = 24;

  std::array<double, order + 1> moments{};  // moments[k] = sum(count * (value * radius)^k)
  std::vector<Atom> distant;

  // Adds `atoms`. The series is accurate to 1e-13 for arguments of modulus up to `radius`.
  void add(const std::vector<Atom>& atoms, double radius);
};

// Standardised atoms, (value - centre) / `scale`, and their cached expansions, shared by many
// evaluations. The centre is the median for sorted input and the mean otherwise.
class AtomPool {
 public:
  // `atoms` must be finite and ascending.
  AtomPool(std::vector<Atom> atoms, double scale);

  // Holds range.support_max and the finite `losses`, in any order. `losses` are not copied, and
  // must outlive the pool.
  AtomPool(const SampleView& losses, Support range, double scale);

  double standardise(double value) const { return (value / 2 - centre_ / 2) / scale_ * 2; }
  double restore(double standard) const { return 2 * (centre_ / 2 + standard / 2 * scale_); }
  double maximum() const { return atoms_.back().value; }
  double minimum() const { return minimum_; }
  const Expansion& expansion(int log2_radius);

 private:
  std::vector<Atom> atoms_;
  SampleView unsorted_{};
  double centre_;
  double scale_;
  double minimum_;
  std::map<int, Expansion> expansions_;
};

struct Derivatives {
  Complex value;  // its imaginary part is known modulo 2 pi
  Complex first;
  Complex second;
};

// The cumulant generating function for the atoms of `pool` and `lower_atoms`, standardised by the
// pool and multiplied by `sign`.
class Cumulant {
 public:
  Cumulant(AtomPool& pool, std::vector<Atom> lower_atoms, double sign);

  double count() const { return count_; }
  double mean() const { return mean_; }
  double variance() const { return variance_; }
  double minimum() const { return minimum_; }
  double maximum() const { return maximum_; }

  // Returns -sum(count * log(1 - s * (x - y))) over the atoms x, and its derivatives in s.
  Derivatives operator()(Complex s, double y);

 private:
  void expand(double radius);

  AtomPool& pool_;
  std::vector<Atom> lower_atoms_;
  double sign_;
  double count_ = 0;
  double mean_ = 0;
  double variance_ = 0;
  double minimum_ = 0;
  double maximum_ = 0;
  double radius_ = 0;
  Expansion expansion_;
};

// Returns 1 / z without std::complex's rescaling, which costs several times the division itself.
inline Complex reciprocal(Complex z) {
  return std::conj(z) / (z.real() * z.real() + z.imag() * z.imag());
}

// Returns log(z) without std::log()'s extra precision near 1. Use log1p() where that matters.
inline Complex logarithm(Complex z) { return {std::log(std::abs(z)), std::arg(z)}; }

inline Complex log1p(Complex z) {
  const double norm_minus_one = z.real() * (2 + z.real()) + z.imag() * z.imag();
  const double log_modulus = norm_minus_one > -0.5 ? std::log1p(norm_minus_one) / 2
                                                   : std::log(std::hypot(1 + z.real(), z.imag()));
  return {log_modulus, std::atan2(z.imag(), 1 + z.real())};
}

}  // namespace riskbound
