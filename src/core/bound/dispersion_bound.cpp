// The minimum or maximum of a dispersion index over the distributions in a two-sided band.
// vignette("method") has the proof.
#include "bound/bound_method.h"
#include "risk/dispersion.h"

namespace riskbound {
namespace {

class DispersionBound : public BoundMethod {
 public:
  DispersionBound(Dispersion risk, Band band, Side side)
      : risk_(risk), band_(std::move(band)), side_(side) {}

  Ranks get_required_ranks() const override { return {0, band_.n + 1}; }

  double compute_limit(const Sample& sample) const override {
    return compute_dispersion_limit(risk_, band_, sample, side_);
  }

  bool is_exact() const override { return band_.exact; }

 private:
  Dispersion risk_;
  Band band_;
  Side side_;
};

}  // namespace

BoundMethodPointer make_dispersion_bound(Dispersion risk, const BandMethod& method,
                                         const BoundParameters& parameters) {
  return std::make_unique<DispersionBound>(
      risk, method.inverter.invert(parameters.n, parameters.delta, method.sides), parameters.side);
}

}  // namespace riskbound
