// Reduces a study's finals to tables. Pure.
#pragma once

#include "tuning/space.hpp"

namespace kernpack::compiler {

/// How many rivals a table may have. One for calls of a kind that was not itself measured, such as
/// those with misaligned arrays, has fewer.
inline constexpr size_t most_winners = 12, most_winners_unmeasured = 3;

/// What a table does at one of the sizes that it was fitted to.
struct Gain {
  Sizes sizes;
  size_t usual = 0, chosen = 0;
  /// Those of all finalists, in nanoseconds.
  std::map<size_t, double> times;

  [[nodiscard]] double factor() const { return times.at(usual) / times.at(chosen); }
};

struct Fit {
  std::map<VariantId, StoredTable> tables;
  /// What the leaves of each default's table come to.
  std::map<size_t, std::set<size_t>> winners;
  /// For the calls that were measured.
  std::vector<Gain> gains;
};

/// Only what the space still has counts, and of that nothing with a fault.
Fit fit_tables(const Space& space, const Study& study);

/// The values of the variants that were measured, but not with the code that they have now.
std::vector<std::string> stale_variants(const Space& space, const Study& study);

}  // namespace kernpack::compiler
