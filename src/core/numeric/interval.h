// A closed interval of losses or quantile levels.
#pragma once

#include <vector>

namespace riskbound {

struct Interval {
  double low;
  double high;

  double width() const { return high - low; }
  double midpoint() const { return low / 2 + high / 2; }
  bool is_splittable() const { return low < midpoint() && midpoint() < high; }

  // The distinct endpoints: only `low` if low == high.
  std::vector<double> endpoints() const {
    return low < high ? std::vector{low, high} : std::vector{low};
  }
};

}  // namespace riskbound
