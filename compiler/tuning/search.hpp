// Which candidates are worth measuring. Pure.
#pragma once

#include "tuning/space.hpp"

namespace kernpack::compiler {

/// Where the search stands at one combination of sizes.
struct Standing {
  /// Those that can take the call and have no fault. The first is the default.
  std::vector<size_t> open;
  /// Of those that have been screened, in nanoseconds.
  std::map<size_t, double> times;
};

/// The next to screen, or none at the end. If the budget does not reach all, half of it goes to a
/// sample that is the same at all sizes and to the `promising`, and the rest to the neighbours of
/// the fastest.
std::vector<size_t> next_to_screen(const Space& space, const Standing& standing,
                                   const std::set<size_t>& promising, size_t budget);

/// Up to `count`, the fastest first.
std::vector<size_t> fastest_of(const Standing& standing, size_t count);

/// For each size, those to be timed in turns: the defaults, its own fastest, and the few that serve
/// all sizes best.
std::vector<std::set<size_t>> pick_finalists(const Space& space,
                                             const std::vector<Standing>& standings);

}  // namespace kernpack::compiler
