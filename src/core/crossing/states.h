// The state vector of the crossing recursion: probability masses of consecutive counts.
#pragma once

#include <algorithm>
#include <vector>

#include "crossing/kernels.h"
#include "numeric/eigen.h"
#include "numeric/types.h"

namespace riskbound {

// A non-owning view of the masses of the counts in [begin, end), indexed by count.
struct States {
  double* data = nullptr;
  Rank begin = 0;
  Rank end = 0;

  Rank size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  double& operator[](Rank count) const { return data[count - begin]; }
  Eigen::Map<Eigen::ArrayXd> array() const { return {data, size()}; }

  // The subview of the counts that are also in [from, to).
  States within(Rank from, Rank to) const {
    from = std::max(from, begin);
    to = std::min(to, end);
    return from < to ? States{data + (from - begin), from, to} : States{};
  }
  States within(const States& other) const { return within(other.begin, other.end); }

  // Adds the masses of `other` at the counts that both views contain.
  void add(const States& other) const {
    const States overlap = within(other);
    overlap.array() += other.within(overlap).array();
  }
};

// Reusable storage for States, with kernel_padding zeros on each side.
class StateBuffer {
 public:
  // Returns a zero-filled view of [begin, end), and invalidates the buffer's previous view.
  States zeros(Rank begin, Rank end) {
    end = std::max(begin, end);
    const auto size = static_cast<std::size_t>(end - begin + 2 * kernel_padding);
    if (storage_.size() < size) storage_.resize(size + size / 4);
    // The leading padding is never written, so it needs no reset.
    std::fill_n(storage_.begin() + kernel_padding, size - kernel_padding, 0.);
    return {storage_.data() + kernel_padding, begin, end};
  }

 private:
  std::vector<double> storage_;
};

}  // namespace riskbound
