// Sorting by value, in near-linear time. Values may be infinite, but not NaN.
#pragma once

#include <vector>

namespace riskbound {

// A value and its multiplicity.
struct Atom {
  double value;
  double count;
};

void sort_ascending(std::vector<double>& values);
void sort_ascending(std::vector<Atom>& atoms);

}  // namespace riskbound
