#include "sample/rank_sum.h"

#include <array>
#include <cmath>

#include "sample/sort.h"

namespace riskbound {
namespace {

// Each class is thinned systematically to this many scores, so that a negligible difference is not
// significant.
constexpr std::size_t max_ranked_scores = 1000;

// Each atom is a score, with a count of 1 in the positive class and 0 in the other.
double compute_rank_correlation_z_score(std::vector<Atom>& atoms) {
  sort_ascending(atoms);
  const auto size = static_cast<double>(atoms.size());
  double positive_count = 0;
  double rank_sum = 0;
  double squares = 0;
  for (std::size_t begin = 0, end = 0; begin < atoms.size(); begin = end) {
    double tied_positives = 0;
    for (; end < atoms.size() && atoms[end].value == atoms[begin].value; ++end)
      tied_positives += atoms[end].count;
    const double centred_rank = (static_cast<double>(begin + end) - size) / 2;
    positive_count += tied_positives;
    rank_sum += tied_positives * centred_rank;
    squares += static_cast<double>(end - begin) * centred_rank * centred_rank;
  }
  const double variance = squares * positive_count * (size - positive_count) / size / (size - 1);
  return variance > 0 ? rank_sum / std::sqrt(variance) : 0;
}

}  // namespace

std::vector<double> compute_rank_sum_z_scores(const std::vector<double>& scores,
                                              const std::vector<double>& outcomes,
                                              const int* groups, Rank group_count) {
  struct Group {
    double sum = 0;
    double count = 0;
    std::array<std::vector<double>, 2> class_scores;
  };
  std::vector<Group> summaries(group_count);
  const auto get_group = [&](std::size_t index) -> Group& {
    return summaries[groups != nullptr ? groups[index] - 1 : 0];
  };
  for (std::size_t index = 0; index < scores.size(); ++index) {
    if (!std::isfinite(outcomes[index])) continue;
    get_group(index).sum += outcomes[index];
    ++get_group(index).count;
  }
  for (std::size_t index = 0; index < scores.size(); ++index) {
    Group& group = get_group(index);
    if (std::isnan(outcomes[index])) continue;
    group.class_scores[outcomes[index] >= group.sum / group.count ? 1 : 0].push_back(scores[index]);
  }
  std::vector<double> z_scores;
  for (const Group& group : summaries) {
    std::vector<Atom> atoms;
    for (const int label : {0, 1}) {
      const std::vector<double>& values = group.class_scores[label];
      const std::size_t count = std::min(values.size(), max_ranked_scores);
      for (std::size_t index = 0; index < count; ++index)
        atoms.push_back({values[index * values.size() / count], static_cast<double>(label)});
    }
    z_scores.push_back(compute_rank_correlation_z_score(atoms));
  }
  return z_scores;
}

}  // namespace riskbound
