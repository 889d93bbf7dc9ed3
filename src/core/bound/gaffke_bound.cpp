// Gaffke's bound on a mean. vignette("direct") has the proof.
#include "bound/bound_method.h"
#include "dirichlet/average.h"

namespace riskbound {
namespace {

class GaffkeBound : public BoundMethod {
 public:
  explicit GaffkeBound(const BoundParameters& parameters)
      : n_(parameters.n), delta_(parameters.delta) {}

  Ranks get_required_ranks() const override { return {1, n_ + 1}; }

  double compute_limit(const Sample& sample) const override {
    if (sample.support().support_max == infinity) return infinity;
    return get_min_loss(sample) == -infinity ? -infinity : make_average(sample).quantile(delta_);
  }

  double compute_p_value(const Sample& sample, double target) const override {
    if (sample.support().support_max == infinity) return 1;
    return get_min_loss(sample) == -infinity ? 0 : make_average(sample).tail(target);
  }

 private:
  static double get_min_loss(const Sample& sample) {
    const SampleView records = sample.records(Side::upper);
    if (records.size > max_sorted_mean_records)
      return compute_extent(records.values, records.size).minimum;
    return sample.losses(Side::upper).at_rank(1);
  }

  DirichletAverage make_average(const Sample& sample) const {
    const SampleView records = sample.records(Side::upper);
    if (records.size > max_sorted_mean_records) return {records, sample.support().support_max};
    return {sample.losses(Side::upper).atoms({1, n_}), get_min_loss(sample),
            sample.support().support_max};
  }

  Rank n_;
  double delta_;
};

}  // namespace

BoundMethodPointer make_gaffke_bound(const BoundParameters& parameters) {
  return std::make_unique<GaffkeBound>(parameters);
}

}  // namespace riskbound
