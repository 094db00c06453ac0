#include "tuning/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernpack::compiler {
namespace {

/// What another leaf must save in all, and another winner at each size on average.
constexpr double worth_a_leaf = 0.02, worth_a_winner = 0.002;

class TreeGrower {
 public:
  using Members = std::vector<const Example*>;

  struct Grown {
    std::vector<DecisionTree::Node> nodes;
    double cost = 0;
  };

  explicit TreeGrower(std::vector<size_t> winners) : winners_(std::move(winners)) {}

  /// A split may gain nothing itself and still lead to some that do, so each is tried to the end
  /// before it is judged.
  Grown grow(Members members) const {
    std::vector<double> sums(winners_.size());
    double floor = 0;
    for (const Example* each : members) floor += add(*each, sums);
    const auto least = std::ranges::min_element(sums);
    Grown leaf{{{.target = winners_[least - sums.begin()]}}, *least + worth_a_leaf};
    if (*least - floor <= worth_a_leaf) return leaf;
    const auto branch = best_split(members);
    if (!branch) return leaf;

    const auto above = std::ranges::stable_partition(
        members, [&](const Example* each) { return each->sizes[*branch->size] < branch->limit; });
    const Grown first = grow({members.begin(), above.begin()});
    const Grown second = grow({above.begin(), above.end()});
    if (first.cost + second.cost >= leaf.cost) return leaf;
    Grown both{{*branch}, first.cost + second.cost};
    both.nodes[0].target = first.nodes.size() + 1;
    for (const Grown* side : {&first, &second})
      both.nodes.insert(both.nodes.end(), side->nodes.begin(), side->nodes.end());
    return both;
  }

 private:
  /// Gives the least of what it added.
  double add(const Example& example, std::vector<double>& sums) const {
    double least = INFINITY;
    for (size_t i = 0; i < winners_.size(); ++i) {
      sums[i] += example.costs[winners_[i]];
      least = std::min(least, example.costs[winners_[i]]);
    }
    return least;
  }

  /// What one choice for all of the first members costs, for each number of them.
  template <class Iterator>
  std::vector<double> running_costs(Iterator first, const Iterator& end) const {
    std::vector<double> sums(winners_.size());
    std::vector<double> costs = {0};
    for (; first != end; ++first) {
      // A choice that is ruled out at one size may still serve a side, once that is split again.
      for (size_t i = 0; i < winners_.size(); ++i) {
        const double cost = (*first)->costs[winners_[i]];
        sums[i] += std::isinf(cost) ? (*first)->costs[0] + 0.25 * (*first)->weight : cost;
      }
      costs.push_back(std::ranges::min(sums));
    }
    return costs;
  }

  /// Sizes grow by factors, so it is their geometric mean where there is one.
  static std::int64_t between(std::int64_t low, std::int64_t high) {
    const long double mean = low > 0 ? std::sqrt(static_cast<long double>(low) * high) : 0;
    return std::clamp(static_cast<std::int64_t>(std::ceil(mean)), low + 1, high);
  }

  [[nodiscard]] std::optional<DecisionTree::Node> best_split(Members members) const {
    std::optional<DecisionTree::Node> best;
    double least = INFINITY;
    const size_t count = members.size();
    for (size_t size = 0; size < members[0]->sizes.size(); ++size) {
      std::ranges::stable_sort(members, {}, [&](const Example* each) { return each->sizes[size]; });
      const auto below = running_costs(members.begin(), members.end());
      const auto above = running_costs(members.rbegin(), members.rend());
      for (size_t i = 1; i < count; ++i) {
        const std::int64_t low = members[i - 1]->sizes[size];
        const std::int64_t high = members[i]->sizes[size];
        // Of equal splits the most even one makes the shallowest tree.
        const double cost =
            below[i] + above[count - i] + 1e-6 * static_cast<double>(std::max(i, count - i));
        if (low == high || cost >= least) continue;
        least = cost;
        best = {size, between(low, high)};
      }
    }
    return best;
  }

  std::vector<size_t> winners_;
};

}  // namespace

size_t DecisionTree::choose(const std::vector<std::int64_t>& sizes) const {
  const Node* node = nodes.data();
  while (node->size) node += sizes[*node->size] < node->limit ? 1 : node->target;
  return node->target;
}

std::vector<size_t> few_winners(const std::vector<Example>& examples, size_t most) {
  std::vector<size_t> winners = {0};
  std::vector<double> costs(examples.size());
  std::ranges::transform(examples, costs.begin(),
                         [](const Example& each) { return each.costs[0]; });
  double weight = 0;
  for (const Example& each : examples) weight += each.weight;
  while (winners.size() <= most) {
    std::vector<double> savings(examples.at(0).costs.size());
    for (size_t i = 0; i < examples.size(); ++i) {
      for (size_t choice = 0; choice < savings.size(); ++choice)
        savings[choice] += std::max(0.0, costs[i] - examples[i].costs[choice]);
    }
    const auto largest = std::ranges::max_element(savings);
    if (*largest <= worth_a_winner * weight) break;
    winners.push_back(largest - savings.begin());
    for (size_t i = 0; i < examples.size(); ++i)
      costs[i] = std::min(costs[i], examples[i].costs[winners.back()]);
  }
  return winners;
}

DecisionTree fit_tree(const std::vector<Example>& examples, size_t most_winners) {
  std::vector<size_t> winners = few_winners(examples, most_winners);
  std::ranges::sort(winners);
  TreeGrower::Members members(examples.size());
  std::iota(members.begin(), members.end(), examples.data());
  return {TreeGrower(std::move(winners)).grow(std::move(members)).nodes};
}

double cost_of_loss(double time, double best) {
  const double loss = std::max(0.0, time / best - 1);
  return loss + 10 * loss * loss;
}

}  // namespace kernpack::compiler
