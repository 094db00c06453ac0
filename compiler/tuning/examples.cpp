#include "tuning/examples.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

namespace kernpack::compiler {
namespace {

/// A gain below this is noise from one run to the next, however steady the samples of one are.
constexpr double least_gain = 0.02;
/// What each side of a measured size counts for, beside that size itself.
constexpr double weight_of_a_side = 0.25;
/// In octaves.
constexpr double wide_gap = 2.1;

/// For each size -1, 0 or 1.
using Direction = std::vector<int>;

/// A choice's time as a share of the first one's, and how far from 1 that may be by chance.
struct Share {
  double value, noise;
};

Share share_of(const Observed& measured, size_t choice) {
  const Timing usual = measured.timings.at(0);
  const Timing own = measured.timings.at(choice);
  const auto whole = static_cast<double>(usual.time);
  return {static_cast<double>(own.time) / whole, 2 * std::hypot(usual.noise, own.noise) / whole};
}

double octaves_between(std::int64_t a, std::int64_t b) {
  const auto level = [](std::int64_t size) { return std::asinh(static_cast<double>(size) * 1e3); };
  return std::abs(level(a) - level(b)) / std::numbers::ln2;
}

struct Neighbour {
  const Observed* measured;
  /// In all sizes together, and in the one that differs most.
  double octaves = 0, most_octaves = 0;
};

/// The nearest in each direction that has one.
std::map<Direction, Neighbour> neighbours_of(const Observed& own,
                                             const std::vector<Observed>& all) {
  std::map<Direction, Neighbour> nearest;
  Direction direction(own.sizes.size());
  for (const Observed& other : all) {
    if (other.sizes == own.sizes) continue;
    Neighbour found{&other};
    for (size_t i = 0; i < direction.size(); ++i) {
      direction[i] = other.sizes[i] < own.sizes[i] ? -1 : other.sizes[i] > own.sizes[i] ? 1 : 0;
      const double octaves = octaves_between(own.sizes[i], other.sizes[i]);
      found.octaves += octaves;
      found.most_octaves = std::max(found.most_octaves, octaves);
    }
    Neighbour& known = nearest.try_emplace(direction, found).first->second;
    if (found.octaves < known.octaves) known = found;
  }
  return nearest;
}

/// The very next sizes, or else those that lie an octave into each wide gap.
std::vector<std::int64_t> place_beside(const Observed& own, const Observed& other, bool is_close) {
  std::vector<std::int64_t> sizes(own.sizes.size());
  std::ranges::transform(
      own.sizes, other.sizes, sizes.begin(), [&](std::int64_t from, std::int64_t to) {
        if (is_close || std::min(from, to) < 1 || octaves_between(from, to) < wide_gap)
          return from + (to > from ? 1 : to < from ? -1 : 0);
        return to > from ? 2 * from : from / 2;
      });
  return sizes;
}

/// For a place that is nearer to `own` than to any of the others around it.
std::vector<double> costs_near(const Observed& own, const std::vector<Neighbour>& others,
                               size_t choices, bool is_close) {
  std::vector<double> costs(choices, INFINITY);
  for (const size_t choice : std::views::keys(own.timings)) {
    const auto cost_at = [&](const Observed& each) {
      return cost_of_loss(static_cast<double>(each.timings.at(choice).time), each.best_time());
    };
    const Share here = share_of(own, choice);
    bool wins = here.value < 1 - std::max(least_gain, here.noise);
    double cost = cost_at(own);
    double weights = 1;
    for (const Neighbour& other : others) {
      if (!other.measured->timings.contains(choice)) continue;
      const Share there = share_of(*other.measured, choice);
      // Within an octave the step may lie anywhere. Over many, each has about its share.
      const double octave = std::min(1.0, 1 / other.most_octaves);
      const double reach = is_close && other.most_octaves >= wide_gap ? octave : (1 + octave) / 2;
      wins &= std::lerp(here.value, there.value, reach) <= 1 + there.noise / 2;
      const double weight = 1 / (2 + other.octaves);
      cost += weight * cost_at(*other.measured);
      weights += weight;
    }
    if (wins || choice == 0) costs[choice] = cost / weights;
  }
  return costs;
}

}  // namespace

double Observed::best_time() const {
  return static_cast<double>(std::ranges::min(std::views::values(timings)).time);
}

std::vector<Example> examples_from(const std::vector<Observed>& all, size_t choices) {
  std::vector<Example> examples;
  std::set<std::vector<std::int64_t>> taken;
  for (const Observed& own : all) taken.insert(own.sizes);
  for (const Observed& own : all) {
    examples.push_back({own.sizes, costs_near(own, {}, choices, false)});
    const auto neighbours = neighbours_of(own, all);
    for (const auto& [direction, towards] : neighbours) {
      std::vector<Neighbour> around;
      for (const auto& [other, neighbour] : neighbours) {
        if (std::ranges::equal(other, direction, [](int a, int b) { return a == 0 || a == b; }))
          around.push_back(neighbour);
      }
      for (const bool is_close : {true, false}) {
        Example side{place_beside(own, *towards.measured, is_close), {}, weight_of_a_side};
        if (taken.contains(side.sizes) || (!is_close && side.sizes == examples.back().sizes)) break;
        side.costs = costs_near(own, around, choices, is_close);
        for (double& cost : side.costs) cost *= side.weight;
        examples.push_back(std::move(side));
      }
    }
  }
  return examples;
}

}  // namespace kernpack::compiler
