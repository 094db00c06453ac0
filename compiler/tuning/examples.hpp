// What a table is fitted to: the measured sizes, and what they let one expect of those between.
#pragma once

#include <map>

#include "tuning/results.hpp"
#include "tuning/tree.hpp"

namespace kernpack::compiler {

/// One set of finals. The timings go by the choices of a tree, and have the first.
struct Observed {
  std::vector<std::int64_t> sizes;
  std::map<size_t, Timing> timings;

  [[nodiscard]] double best_time() const;
};

/// At a measured size a rival must beat the first choice by more than the noise. Next to it,
/// towards each neighbour, it must also not lose at the sizes around that gap: a kernel's time
/// rises in steps, and nothing tells where in the gap they lie.
std::vector<Example> examples_from(const std::vector<Observed>& all, size_t choices);

}  // namespace kernpack::compiler
