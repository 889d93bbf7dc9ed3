// Estimates, limits and p-values for many samples.
#pragma once

#include <optional>
#include <vector>

#include "bound/bound_method.h"
#include "numeric/tasks.h"

namespace riskbound {

struct LimitSpec {
  MethodSpec method;
  double delta;  // error probability for one sample
};

// A risk measure and the methods that bound it. No field depends on the losses.
struct BoundSpec {
  Risk risk;
  LimitSpec upper;
  std::optional<LimitSpec> lower = std::nullopt;
  std::optional<double> target = std::nullopt;    // if set, a p-value is computed
  std::optional<Risk> lower_risk = std::nullopt;  // replaces `risk` for the lower limit
  std::optional<double> cutoff = std::nullopt;  // if set, the upper limit is only compared with it
  // If set, the index of an earlier specification of the same `risk`, whose estimate is reused.
  std::optional<std::size_t> estimate_index = std::nullopt;
};

struct Limits {
  double estimate;  // NaN for an empty sample
  double lower;
  double upper;
  double p_value = 1;
  bool exact = true;
};

// Computes the limits of every sample under every specification. The result for samples[i] and
// specs[j] is at index i * specs.size() + j.
std::vector<Limits> compute_limits(const std::vector<SampleRecords>& samples,
                                   const std::vector<BoundSpec>& specs,
                                   const SampleMetadata& metadata, int threads,
                                   const Observer& observer);

}  // namespace riskbound
