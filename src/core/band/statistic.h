// Goodness-of-fit statistics, and their inversion into confidence bands.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "band/band.h"
#include "numeric/search.h"

namespace riskbound {

// A one-parameter family of bands on the same ranks, whose levels increase with the parameter.
// `crossing` returns a band's crossing probability, or an upper bound on it; crossing/crossing.h
// describes `scale`.
struct Family {
  std::function<Band(double parameter)> band;
  std::function<double(const Band& band, double scale)> crossing;
  RootSearch range;  // of the parameter: crossing probabilities from below 1e-30 to near 1
};

class Statistic {
 public:
  virtual ~Statistic() = default;

  // Returns the band with the highest levels whose crossing probability is at most `delta`.
  virtual Band invert(Rank n, double delta, int sides) const = 0;

  // The family that contains `band`, a result of invert(). range.start is the parameter of `band`.
  virtual Family family(const Band& band) const = 0;

  // Whether the family's parameter is log(p) for a probability p, with levels smooth in logit(p).
  virtual bool has_smooth_family() const { return false; }

  // The key of the statistic in the shared cache. A statistic without a key is not thread-safe.
  virtual std::optional<std::pair<double, double>> cache_key() const { return std::nullopt; }
};

std::shared_ptr<const Statistic> make_berk_jones(double from, double to);
std::shared_ptr<const Statistic> make_kolmogorov_smirnov();

// A user-defined score function s, vectorised: returns s(u[j], ranks[j], n) for every j.
using Scores = std::function<std::vector<double>(const std::vector<double>& u,
                                                 const std::vector<double>& ranks, Rank n)>;
std::shared_ptr<const Statistic> make_custom_statistic(Scores scores);

// A statistic that returns `levels` from an earlier inversion, keyed by sample size.
std::shared_ptr<const Statistic> make_frozen_statistic(std::map<Rank, Levels> levels);

// Thrown when no critical value keeps the crossing probability within delta.
struct CalibrationError : std::runtime_error {
  CalibrationError()
      : std::runtime_error("No critical value keeps the error rate within `delta`.") {}
};

// Calibration accepts a crossing probability up to this relative distance below the target alpha.
inline constexpr double calibration_tolerance = 7e-9;

// Returns `delta` reduced by more than the rounding error of a crossing probability at size `n`.
double compute_target_alpha(double delta, Rank n);

// Returns the band of `family` with the highest levels found whose crossing probability is at most
// compute_target_alpha(delta, n). The search starts at family.range.start. Throws CalibrationError
// if there is no such band.
Band calibrate(const Family& family, Rank n, double delta);

// Sets search.start and search.slope by solving approximation(parameter) = target_alpha to the
// relative `tolerance`. `approximation` is a fast approximation to the crossing probability.
void set_initial_value(RootSearch& search, const std::function<double(double)>& approximation,
                       double target_alpha, double tolerance);

}  // namespace riskbound
