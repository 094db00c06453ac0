// Fits a small decision tree over sizes to what each choice costs at each of them. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace kernpack::compiler {

struct Example {
  std::vector<std::int64_t> sizes;
  /// For each choice, what it loses to the best. Infinite where it must not be taken.
  std::vector<double> costs;
  /// The costs have been multiplied by it.
  double weight = 1;
};

/// The first choice has a finite cost everywhere, and ties go to the earlier one.
struct DecisionTree {
  /// In prefix order. A branch is followed by its side below the limit.
  struct Node {
    /// Nothing for a leaf.
    std::optional<size_t> size = {};
    std::int64_t limit = 0;
    /// A leaf's choice, or how far on the other side begins.
    size_t target = 0;
  };

  std::vector<Node> nodes;

  [[nodiscard]] size_t choose(const std::vector<std::int64_t>& sizes) const;
};

/// The first choice, and then up to `most` that each lower the cost the most.
std::vector<size_t> few_winners(const std::vector<Example>& examples, size_t most);

DecisionTree fit_tree(const std::vector<Example>& examples, size_t most_winners);

/// What it costs to take `time` where `best` is possible. A few large losses count for more than
/// many small ones.
double cost_of_loss(double time, double best);

}  // namespace kernpack::compiler
