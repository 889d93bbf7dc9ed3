#pragma once

#include <cmath>

namespace riskbound {

// Compensated summation (Knuth's TwoSum). `error` accumulates the rounding error of `naive_sum`, so
// that value() is insensitive to the order of the terms.
struct Sum {
  double naive_sum = 0;
  double error = 0;

  void add(double term) {
    const double total = naive_sum + term;
    const double part = total - naive_sum;
    error += (naive_sum - (total - part)) + (term - part);
    naive_sum = total;
  }
  double value() const { return std::isfinite(naive_sum) ? naive_sum + error : naive_sum; }
};

}  // namespace riskbound
