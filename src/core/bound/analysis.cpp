#include "bound/analysis.h"

#include <atomic>
#include <cmath>
#include <numeric>

#include "bound/checked_p_value.h"
#include "risk/estimate.h"

namespace riskbound {
namespace {

// The limits that hold without data: the range of `risk` on `support`, with a NaN estimate.
Limits make_trivial_limits(const Risk& risk, Support support) {
  if (std::holds_alternative<Dispersion>(risk)) support = {0, 1};
  return {std::nan(""), support.support_min, support.support_max};
}

// The upper and lower bound methods of every element of `specs`, for `sample_count` samples of size
// `n`.
class BoundMethodSet {
 public:
  BoundMethodSet(const std::vector<BoundSpec>& specs, Rank n, Rank sample_count)
      : specs_(specs),
        required_ranks_{n, 1},
        upper_methods_(specs.size()),
        lower_methods_(specs.size()) {
    const auto make_methods = [&](std::size_t index) {
      const BoundSpec& spec = specs[index];
      upper_methods_[index] = make_bound_method(
          spec.risk, spec.upper.method,
          {n, spec.upper.delta, Side::upper, spec.target.has_value(), sample_count});
      if (!spec.lower) return;
      lower_methods_[index] =
          make_bound_method(spec.lower_risk.value_or(spec.risk), spec.lower->method,
                            {n, spec.lower->delta, Side::lower, false, sample_count});
    };
    // Different risks may share a calibration, but one risk at several error rates cannot.
    if (!specs.empty() && specs.back().estimate_index) {
      run_subtasks(specs.size(), make_methods);
    } else {
      for (std::size_t index = 0; index < specs.size(); ++index) make_methods(index);
    }
    for (std::size_t index = 0; index < specs.size(); ++index) {
      required_ranks_ = required_ranks_.with(upper_methods_[index]->get_required_ranks())
                            .with(get_estimate_ranks(specs[index].risk, n));
      if (lower_methods_[index])
        required_ranks_ = required_ranks_.with(lower_methods_[index]->get_required_ranks());
    }
    required_ranks_ = {std::max<Rank>(1, required_ranks_.first), std::min(n, required_ranks_.last)};
  }

  // Computes the limits of one sample for each specs_[i], in results[i], which must already hold
  // the trivial limits.
  void compute_sample_limits(const SampleRecords& records, const SampleMetadata& metadata,
                             Limits* results) const {
    const Sample sample(records, required_ranks_, metadata);
    for (std::size_t index = 0; index < specs_.size(); ++index) {
      const BoundSpec& spec = specs_[index];
      const BoundMethod& upper = *upper_methods_[index];
      const BoundMethod* lower = lower_methods_[index].get();
      Limits& limits = results[index];
      limits.estimate = spec.estimate_index ? results[*spec.estimate_index].estimate
                                            : compute_estimate(spec.risk, sample);
      // A limit whose search does not converge keeps its trivial value.
      const std::optional<double> bound = try_converge([&] {
        return spec.cutoff ? upper.compute_limit_to_compare(sample, *spec.cutoff)
                           : upper.compute_limit(sample);
      });
      limits.upper = bound.value_or(limits.upper);
      if (lower != nullptr) {
        limits.lower =
            try_converge([&] { return lower->compute_limit(sample); }).value_or(limits.lower);
      }
      limits.exact = upper.is_exact() && (lower == nullptr || lower->is_exact());
      if (spec.target && bound) {
        limits.p_value = compute_checked_p_value(upper, sample,
                                                 {*spec.target, spec.upper.delta, limits.upper,
                                                  std::holds_alternative<Quantile>(spec.risk)});
      }
    }
  }

 private:
  const std::vector<BoundSpec>& specs_;
  Ranks required_ranks_;
  std::vector<BoundMethodPointer> upper_methods_;
  std::vector<BoundMethodPointer> lower_methods_;
};

// The samples of one size share a BoundMethodSet, which is freed when the last of them finishes.
struct SizeClass {
  Rank sample_count = 0;
  std::atomic<Rank> finished_count{0};
  std::shared_ptr<const BoundMethodSet> bound_methods;
  std::mutex mutex;

  // Constructs the set on first use. The mutex is released during calibration, so that the calling
  // thread never blocks on another and can still poll for interrupts.
  std::shared_ptr<const BoundMethodSet> get_bound_methods(const std::vector<BoundSpec>& specs,
                                                          Rank n) {
    std::unique_lock<std::mutex> lock(mutex);
    if (bound_methods) return bound_methods;
    lock.unlock();
    auto constructed = std::make_shared<const BoundMethodSet>(specs, n, sample_count);
    lock.lock();
    return bound_methods = std::move(constructed);
  }

  void finish_sample() {
    if (++finished_count == sample_count) bound_methods.reset();
  }
};

bool is_thread_safe(const BoundSpec& spec) {
  const BandMethod* band = get_band_method(spec.upper.method);
  return band == nullptr || band->inverter.is_thread_safe();
}

}  // namespace

std::vector<Limits> compute_limits(const std::vector<SampleRecords>& samples,
                                   const std::vector<BoundSpec>& specs,
                                   const SampleMetadata& metadata, int threads,
                                   const Observer& observer) {
  std::vector<Limits> results;
  std::vector<Rank> sizes;
  std::map<Rank, SizeClass> size_classes;
  for (const SampleRecords& records : samples) {
    for (const BoundSpec& spec : specs)
      results.push_back(make_trivial_limits(spec.risk, metadata.support));
    sizes.push_back(records.unit_count());
    ++size_classes[sizes.back()].sample_count;
  }
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t left, std::size_t right) { return sizes[left] > sizes[right]; });

  if (!std::all_of(specs.begin(), specs.end(), is_thread_safe)) threads = 1;
  // Samples of one size need one calibration, which can then use every thread.
  if (size_classes.size() == 1 && sizes[0] > 0) {
    run_tasks(
        1, threads,
        [&](std::size_t /*done*/, std::size_t /*total*/) { observer(0, samples.size()); },
        [&](std::size_t /*task*/) {
          size_classes.at(sizes[0]).get_bound_methods(specs, sizes[0]);
        });
  }
  run_tasks(samples.size(), threads, observer, [&](std::size_t task) {
    const std::size_t sample = order[task];
    if (sizes[sample] == 0) return;
    SizeClass& size_class = size_classes.at(sizes[sample]);
    size_class.get_bound_methods(specs, sizes[sample])
        ->compute_sample_limits(samples[sample], metadata, &results[sample * specs.size()]);
    size_class.finish_sample();
  });
  return results;
}

}  // namespace riskbound
