#include "crossing/kernels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace riskbound {
namespace {

// Times are divided by time_unit; otherwise time^k overflows and 1 / k! underflows.
constexpr double time_unit = 32;

constexpr std::array<double, leaf_max_arrivals + 3 * leaf_steps> padded_series = [] {
  std::array<double, leaf_max_arrivals + 3 * leaf_steps> terms{};
  terms[leaf_steps] = 1;
  for (Rank k = 1; k < leaf_max_arrivals + 2 * leaf_steps && terms[leaf_steps + k - 1] > 1e-300;
       ++k) {
    terms[leaf_steps + k] = terms[leaf_steps + k - 1] * time_unit / real(k);
  }
  return terms;
}();

// exp_series[k] is time_unit^k / k!, and 0 for negative k.
constexpr const double* exp_series = &padded_series[leaf_steps];

namespace baseline {
constexpr Rank lanes = 2;
#define KERNEL
#include "crossing/kernels_body.h"
#undef KERNEL
}  // namespace baseline

// GCC misaligns the stack for wide vectors on Windows.
#if defined(__x86_64__) && !defined(_WIN32)
#define WIDE_KERNELS

namespace avx2 {
constexpr Rank lanes = 4;
#define KERNEL __attribute__((target("avx2,fma")))
#include "crossing/kernels_body.h"
#undef KERNEL
}  // namespace avx2

namespace avx512 {
constexpr Rank lanes = 8;
#define KERNEL __attribute__((target("avx512f,fma")))
#include "crossing/kernels_body.h"
#undef KERNEL
}  // namespace avx512
#endif

}  // namespace

const std::vector<Kernels>& get_available_kernels() {
  static const std::vector<Kernels> available = [] {
    std::vector<Kernels> sets{{"baseline", baseline::convolve, baseline::compute_dot_product,
                               baseline::add_scaled, baseline::fill_poisson_masses,
                               baseline::compute_crossing_mass}};
#ifdef WIDE_KERNELS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      sets.push_back({"avx2", avx2::convolve, avx2::compute_dot_product, avx2::add_scaled,
                      avx2::fill_poisson_masses, avx2::compute_crossing_mass});
    }
    if (__builtin_cpu_supports("avx512f")) {
      sets.push_back({"avx512", avx512::convolve, avx512::compute_dot_product, avx512::add_scaled,
                      avx512::fill_poisson_masses, avx512::compute_crossing_mass});
    }
#endif
    return sets;
  }();
  return available;
}

}  // namespace riskbound
