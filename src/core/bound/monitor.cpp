#include "bound/monitor.h"

#include "bound/monitor_limits.h"
#include "risk/estimate.h"
#include "test/bets.h"
#include "test/change_detection.h"

namespace riskbound {
namespace {

// The limits are recomputed once the sample has gained `refresh_size` observations or
// `refresh_proportion` of its size. Until then the earlier ones, which remain valid, are reported.
constexpr double refresh_size = 64;
constexpr double refresh_proportion = 1. / 1024;

// A risk without an e-process has no other way to withhold "met" between refreshes, so this many
// observations in batches that miss its target also cause one.
constexpr double adverse_refresh_size = 8;

// Limits are computed in parallel, on copies of the summaries, once those have this many records.
constexpr std::size_t max_queued_records = 8'000'000;

// A window that spans L refreshes is tested at every L / 4 of them. More frequent tests would cost
// time and barely reduce the detection delay.
constexpr Rank tests_per_window_span = 4;

// The warning limits, which withhold "met": a CUSUM of log factors, and a window's significance
// level. Neither is an error rate of any claim.
constexpr double warning_log_cusum = 3;
constexpr double warning_window_alpha = 0.5;

constexpr double max_relative_excess = 1e50;

bool is_mean_risk(const BoundSpec& spec) { return std::holds_alternative<Mean>(spec.risk); }

// Whether the null hypothesis is linear in the distribution, and so has an e-process under drift.
bool has_linear_hypothesis(const BoundSpec& spec) {
  return is_mean_risk(spec) || std::holds_alternative<Quantile>(spec.risk);
}

// The proportion of each unit whose values in `view` exceed `target`.
UnitMeans compute_unit_exceedances(const SampleView& view, const UnitView& units, double target) {
  if (units.is_iid()) {
    double above = 0;
    for (Rank record = 0; record < view.size; ++record)
      above += view.values[record] > target ? view.count(record) : 0;
    return {{0, 1}, {real(view.total()) - above, above}, {}};
  }
  std::vector<double> indicators(view.size);
  for (Rank record = 0; record < view.size; ++record)
    indicators[record] = view.values[record] > target ? 1 : 0;
  return compute_unit_means_with_weights({indicators.data(), view.counts, view.size}, units);
}

// Returns weight * (value - `mean`) / (`mean` - `minimum`) for each of `units`, rounded down.
std::vector<Atom> compute_relative_excesses(const UnitMeans& units, double mean, double minimum) {
  const double scale = 1 / std::max(mean - minimum, std::numeric_limits<double>::min());
  std::vector<Atom> excesses;
  excesses.reserve(units.values.size());
  for (std::size_t index = 0; index < units.values.size(); ++index) {
    if (units.counts[index] == 0) continue;
    const double value = units.values[index];
    const double error = 16 * epsilon * std::min(std::abs(value), 1e300);
    const double excess = std::clamp((value - error - mean) * scale, -1., max_relative_excess);
    excesses.push_back({units.weight(index) * excess, units.counts[index]});
  }
  return excesses;
}

LossTotal add_totals(LossTotal left, LossTotal right) {
  return {left.sum + right.sum, left.mass + right.mass};
}

LossTotal sum_losses(const UnitMeans& units) {
  Sum sum;
  Sum mass;
  for (std::size_t index = 0; index < units.values.size(); ++index) {
    sum.add(units.counts[index] * units.weight(index) * units.values[index]);
    mass.add(units.counts[index] * units.weight(index));
  }
  return {sum.value(), mass.value()};
}

// As in a unit's mean, Inf takes precedence over -Inf.
double get_mean_loss(LossTotal total, Support support) {
  if (std::isnan(total.sum)) return infinity;
  return std::clamp(total.sum / total.mass, support.support_min, support.support_max);
}

// The support is inferred from the first observed values, so any before them were missing.
void narrow_support(MonitorState& state, Support support) {
  state.support = support;
  const auto clamp_total = [&](LossTotal& total) {
    if (total.mass > 0) total.sum = total.mass * support.support_max;
  };
  clamp_total(state.total);
  state.upper_means.clamp(support);
  state.lower_means.clamp(support);
  state.histogram.clamp(support);
  for (Segment& segment : state.segments) {
    clamp_total(segment.total);
    segment.records.clamp(support);
  }
  for (RiskState& risk : state.risks) {
    for (double* loss : {&risk.estimate, &risk.lower, &risk.upper})
      *loss = std::clamp(*loss, support.support_min, support.support_max);
  }
}

class SampleMonitor {
 public:
  SampleMonitor(MonitorState& state, const MonitorSpec& spec, SampleBudget budget)
      : state_(state),
        spec_(spec),
        budget_(budget),
        risk_count_(spec.bounds.size()),
        results_(spec.times.size() * risk_count_) {
    for (const BoundSpec& bound : spec.bounds) {
      if (is_mean_risk(bound)) {
        has_mean_ = true;
        continue;
      }
      focus_.targets.push_back(bound.target.value());
      for (const Risk& risk : {bound.risk, bound.lower_risk.value_or(bound.risk)}) {
        const QuantileWeight weight = get_quantile_weight(risk);
        focus_.levels.push_back({weight.from, weight.to});
        if (!bound.lower_risk) break;
      }
    }
    std::sort(focus_.targets.begin(), focus_.targets.end());
    state.risks.resize(risk_count_);
    if (state.support.support_min != support().support_min ||
        state.support.support_max != support().support_max) {
      narrow_support(state, support());
    }
  }

  std::vector<InterimResult> run(const std::vector<MonitorBatch>& batches) {
    auto batch = batches.begin();
    for (; batch != batches.end() && batch->analysis_index < 0; ++batch) add_to_limits(*batch);
    for (std::size_t analysis = 0; analysis < spec_.times.size(); ++analysis) {
      poll_interrupt();
      InterimResult* results = &results_[analysis * risk_count_];
      if (batch != batches.end() && batch->analysis_index == static_cast<Rank>(analysis))
        add_batch(*batch++, results);
      const double gain = state_.n - state_.analysed_n;
      if ((gain > 0 && gain >= std::min(refresh_size, refresh_proportion * state_.n)) ||
          state_.adverse_n >= adverse_refresh_size) {
        refresh(results);
      }
      for (std::size_t risk = 0; risk < risk_count_; ++risk) {
        results[risk].has_warning = has_warning(risk);
        if (is_mean_risk(spec_.bounds[risk]))
          results[risk].estimate = get_mean_loss(state_.total, support());
      }
    }
    compute_queued_limits();
    carry_limits_forward();
    return std::move(results_);
  }

 private:
  // Copies of the summaries at one interim analysis.
  struct Snapshot {
    InterimResult* results;
    RecordTable records;
    UnitMeans upper_means;
    UnitMeans lower_means;
  };

  // What the limits of a batch have in common with its alarms.
  struct BatchMeans {
    LossTotal total;
    UnitMeans upper;
    std::optional<UnitMeans> lower;  // nullopt if equal to `upper`
  };

  Support support() const { return spec_.metadata.support; }
  bool has_histogram() const { return !focus_.targets.empty(); }

  BatchMeans add_to_limits(const MonitorBatch& batch) {
    const SampleRecords& records = batch.records;
    state_.n += batch.n;
    if (has_histogram() && batch.analysis_index < 0) state_.histogram.prepend(records, focus_);
    if (has_histogram() && batch.analysis_index >= 0) state_.histogram.add(records, focus_);
    if (!has_mean_) return {};
    BatchMeans means{{}, compute_endpoint_means(records, Side::upper), {}};
    means.total =
        records.bin_mean.values == records.upper_endpoint.values
            ? sum_losses(means.upper)
            : sum_losses(compute_unit_means_with_weights(records.bin_mean, records.units));
    if (records.lower_endpoint.values != records.upper_endpoint.values)
      means.lower = compute_endpoint_means(records, Side::lower);
    state_.total = add_totals(state_.total, means.total);
    const bool shares_summary = !means.lower && state_.lower_means.units().values.empty();
    if (!shares_summary) {
      if (state_.lower_means.units().values.empty()) state_.lower_means = state_.upper_means;
      state_.lower_means.add(means.lower ? *means.lower : means.upper);
    }
    state_.upper_means.add(means.upper);
    return means;
  }

  void add_batch(const MonitorBatch& batch, InterimResult* results) {
    const SampleRecords& records = batch.records;
    const BatchMeans means = add_to_limits(batch);
    if (!state_.is_segment_open) open_segment(batch.first_time);
    Segment& segment = state_.segments.back();
    const Rank unit_count = records.unit_count();
    budget_.alarm_unit_count += real(unit_count);
    segment.n += batch.n;
    segment.unit_count += unit_count;
    segment.total = add_totals(segment.total, means.total);
    if (has_histogram()) add_to_coarse_histogram(segment.records, records, focus_.targets);
    for (std::size_t risk = 0; risk < risk_count_; ++risk) {
      const BoundSpec& bound = spec_.bounds[risk];
      results[risk].batch_estimate = is_mean_risk(bound)
                                         ? get_mean_loss(means.total, support())
                                         : estimate_risk(bound.risk, records, spec_.metadata);
      if (has_linear_hypothesis(bound) && !state_.risks[risk].has_alarm)
        update_e_process(risk, records, means, results[risk]);
      if (!has_linear_hypothesis(bound) && results[risk].batch_estimate > bound.target.value())
        state_.adverse_n += batch.n;
    }
  }

  // Keeps at most two segments of each span, so their number is logarithmic.
  void open_segment(double time) {
    std::vector<Segment>& segments = state_.segments;
    Segment& opened = segments.emplace_back();
    opened.first_time = time;
    opened.first_index = budget_.alarm_unit_count + 1;
    opened.statistics.resize(risk_count_);
    state_.is_segment_open = true;
    for (std::size_t end = segments.size();
         end >= 3 && segments[end - 3].span == segments[end - 1].span; end -= 2) {
      merge_segment(segments[end - 3], segments[end - 2]);
      segments.erase(segments.begin() + static_cast<std::ptrdiff_t>(end - 2));
    }
  }

  void merge_segment(Segment& earlier, const Segment& later) const {
    earlier.span += later.span;
    earlier.n += later.n;
    earlier.unit_count += later.unit_count;
    earlier.total = add_totals(earlier.total, later.total);
    if (later.records.size() > 0)
      add_to_coarse_histogram(earlier.records, later.records.view(), focus_.targets);
    for (std::size_t risk = 0; risk < risk_count_; ++risk)
      add_e_values(earlier.statistics[risk].e_values, later.statistics[risk].e_values);
  }

  static void add_e_values(std::vector<double>& sums, const std::vector<double>& added) {
    sums.resize(std::max(sums.size(), added.size()));
    for (std::size_t bet = 0; bet < added.size(); ++bet) sums[bet] += added[bet];
  }

  // The factors of a batch, with the endpoints and the shift that are least favourable to an alarm
  // (Side::lower) or to "met" (Side::upper).
  BatchFactors compute_factors(const BoundSpec& bound, const SampleRecords& records,
                               const BatchMeans& means, Side side) const {
    const double target = bound.target.value();
    const bool is_lower = side == Side::lower;
    if (is_mean_risk(bound)) {
      // Without a minimum there are no alarms, and any scale serves to withhold "met".
      const double minimum = support().support_min > -infinity
                                 ? support().support_min
                                 : 2 * target - std::min(support().support_max, 1e300);
      const UnitMeans& units = is_lower && means.lower ? *means.lower : means.upper;
      return compute_batch_factors(compute_relative_excesses(units, target, minimum),
                                   budget_.alarm_unit_count);
    }
    const Risk& risk = is_lower && bound.lower_risk ? *bound.lower_risk : bound.risk;
    const UnitMeans units = compute_unit_exceedances(
        is_lower ? records.lower_endpoint : records.upper_endpoint, records.units, target);
    const double probability = 1 - get_quantile_weight(risk).from + epsilon;
    return compute_batch_factors(compute_relative_excesses(units, probability, 0),
                                 budget_.alarm_unit_count);
  }

  void update_e_process(std::size_t risk, const SampleRecords& records, const BatchMeans& means,
                        InterimResult& result) {
    const BoundSpec& bound = spec_.bounds[risk];
    BatchFactors factors = compute_factors(bound, records, means, Side::upper);
    std::vector<double>& cusums = state_.risks[risk].cusums;
    cusums.resize(bet_count, 1);
    multiply_e_values(cusums, factors.products);
    for (double& cusum : cusums) cusum = std::max(cusum, 1.);
    if (is_mean_risk(bound) && support().support_min == -infinity) return;
    if (bound.lower_risk || records.lower_endpoint.values != records.upper_endpoint.values)
      factors = compute_factors(bound, records, means, Side::lower);

    std::vector<Segment>& segments = state_.segments;
    for (Segment& segment : segments)
      multiply_e_values(segment.statistics[risk].e_values, factors.products);
    add_e_values(segments.back().statistics[risk].e_values, factors.start_values);
    const double threshold = 1 / get_alarm_alpha(bound);
    double e_value = 0;
    for (std::size_t first = segments.size(); first-- > 0;) {
      e_value += mix_e_values(segments[first].statistics[risk].e_values);
      if (e_value >= threshold) return raise_alarm(risk, first, result);
    }
  }

  // The risk's part of the alarms' error rate. An alarm uses only one of the two sides.
  double get_alarm_alpha(const BoundSpec& bound) const {
    return 2 * bound.lower.value().delta * budget_.alarms_alpha;
  }

  // The totals of the window from segment `first`, with its records if `needs_records`.
  Segment summarise_window(std::size_t first, bool needs_records) const {
    Segment window;
    for (std::size_t index = first; index < state_.segments.size(); ++index) {
      const Segment& segment = state_.segments[index];
      window.n += segment.n;
      window.unit_count += segment.unit_count;
      window.total = add_totals(window.total, segment.total);
      if (needs_records && segment.records.size() > 0)
        window.records.append(segment.records.view());
    }
    return window;
  }

  void raise_alarm(std::size_t risk, std::size_t first, InterimResult& result) {
    const BoundSpec& bound = spec_.bounds[risk];
    const Segment window = summarise_window(first, !is_mean_risk(bound));
    state_.risks[risk].has_alarm = true;
    result.alarm_since = state_.segments[first].first_time;
    result.alarm_n = window.n;
    result.alarm_estimate = is_mean_risk(bound)
                                ? get_mean_loss(window.total, support())
                                : estimate_risk(bound.risk, window.records.view(), spec_.metadata);
  }

  // Tests the windows that are due, from the shortest. One with every observation is left to the
  // cumulative limits, which have a larger error rate.
  void test_windows(std::size_t risk, InterimResult& result) {
    const BoundSpec& bound = spec_.bounds[risk];
    const double target = bound.target.value();
    Rank span = 0;
    Rank period = 1;
    for (std::size_t first = state_.segments.size(); first-- > 0;) {
      Segment& segment = state_.segments[first];
      span += segment.span;
      while (2 * period * tests_per_window_span <= span) period *= 2;
      if (state_.refresh_count % period != 0) continue;
      if (summarise_window(first, false).n == state_.n) return;
      Segment window = summarise_window(first, true);
      const auto exceeds_target = [&](const RecordTable& records, double alpha) {
        return compute_lower_limit(bound, alpha, records.view(), spec_.metadata) > target;
      };
      bool& has_warning = segment.statistics[risk].has_warning;
      has_warning = estimate_risk(bound.risk, window.records.view(), spec_.metadata) > target &&
                    exceeds_target(window.records, warning_window_alpha);
      // A coarse histogram ignores clusters, so for them it only screens the window.
      if (has_warning && state_.histogram.records().cluster_count > 0) {
        window.records = state_.histogram.records().copy_last_clusters(window.unit_count);
        has_warning = exceeds_target(window.records, warning_window_alpha);
      }
      const double alpha = get_alarm_alpha(bound) * get_start_weight(segment.first_index);
      if (has_warning && exceeds_target(window.records, alpha)) {
        return raise_alarm(risk, first, result);
      }
    }
  }

  bool has_warning(std::size_t risk) const {
    const std::vector<double>& cusums = state_.risks[risk].cusums;
    return std::any_of(cusums.begin(), cusums.end(),
                       [](double cusum) { return cusum > std::exp(warning_log_cusum); }) ||
           std::any_of(state_.segments.begin(), state_.segments.end(), [&](const Segment& segment) {
             return segment.statistics[risk].has_warning;
           });
  }

  void refresh(InterimResult* results) {
    state_.analysed_n = state_.n;
    state_.adverse_n = 0;
    ++state_.refresh_count;
    state_.is_segment_open = false;
    for (std::size_t risk = 0; risk < risk_count_; ++risk) {
      if (!has_linear_hypothesis(spec_.bounds[risk]) && !state_.risks[risk].has_alarm)
        test_windows(risk, results[risk]);
    }
    queue_.push_back({results, state_.histogram.records(), state_.upper_means.units(),
                      state_.lower_means.units()});
    queued_record_count_ += queue_.back().records.size() + queue_.back().upper_means.values.size();
    if (queued_record_count_ > max_queued_records) compute_queued_limits();
  }

  // Starts with the latest snapshot, which is the largest.
  void compute_queued_limits() {
    run_subtasks(queue_.size() * risk_count_, [&](std::size_t task) {
      const Snapshot& snapshot = queue_[queue_.size() - 1 - task / risk_count_];
      const BoundSpec& bound = spec_.bounds[task % risk_count_];
      const UnitMeans& lower_means =
          snapshot.lower_means.values.empty() ? snapshot.upper_means : snapshot.lower_means;
      const Limits limits = is_mean_risk(bound)
                                ? compute_mean_limits(bound, budget_.limits_alpha, lower_means,
                                                      snapshot.upper_means, support())
                                : compute_histogram_limits(bound, budget_.limits_alpha,
                                                           snapshot.records.view(), spec_.metadata);
      InterimResult& result = snapshot.results[task % risk_count_];
      result.lower = limits.lower;
      result.upper = limits.upper;
      if (!is_mean_risk(bound)) result.estimate = limits.estimate;
    });
    queue_.clear();
    queued_record_count_ = 0;
  }

  void carry_limits_forward() {
    for (std::size_t index = 0; index < results_.size(); ++index) {
      InterimResult& result = results_[index];
      RiskState& latest = state_.risks[index % risk_count_];
      if (!std::isnan(result.estimate)) latest.estimate = result.estimate;
      if (!std::isnan(result.upper)) {
        latest.lower = result.lower;
        latest.upper = result.upper;
      }
      result.estimate = latest.estimate;
      result.lower = latest.lower;
      result.upper = latest.upper;
    }
  }

  MonitorState& state_;
  const MonitorSpec& spec_;
  SampleBudget budget_;
  std::size_t risk_count_;
  std::vector<InterimResult> results_;
  bool has_mean_ = false;
  HistogramFocus focus_;
  std::vector<Snapshot> queue_;
  std::size_t queued_record_count_ = 0;
};

}  // namespace

std::vector<InterimResult> advance_monitor(MonitorState& state,
                                           const std::vector<MonitorBatch>& batches,
                                           const MonitorSpec& spec, SampleBudget budget) {
  return SampleMonitor(state, spec, budget).run(batches);
}

}  // namespace riskbound
