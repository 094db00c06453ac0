// A Triton kernel has machine code for several kinds of arguments, and each fixes its own launch.
#pragma once

#include <vector>

#include <kernpack/launch.hpp>

#include "call/formula.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

inline constexpr size_t most_arguments = 512, most_values = 512, most_tensor_maps = 32;
inline constexpr size_t highest_rank = 5;

/// A tensor map takes its address and its span, and then a length, a stride and a side of its box
/// for each dimension.
inline size_t values_taken(const format::TensorMap& map) { return 2 + 3 * size_t{map.rank()}; }

struct Specialization {
  const format::Specialization* stored = nullptr;
  Formulas conditions, values;

  /// Puts in the block and all else that the code fixes. The grid counts Triton's programs, unless
  /// the config has a cluster, so doing this twice changes nothing.
  void complete(LaunchConfig& config) const;
};

/// None for other kernels. Every position in the result has been checked.
std::vector<Specialization> specializations_of(const NameScope& scope);

/// The first whose conditions hold, or else the last.
size_t specialization_for(const std::vector<Specialization>& all, Addresses arguments);

}  // namespace kernpack::inline KERNPACK_ABI::detail
