// Finds the names that a caller's code and the rest of a link both define. The linkers would keep
// one definition for both, and nvJitLink can crash on two.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "code/ptx.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// What the package's part of a link defines. Packages of the first release do not say.
struct PackageSymbols {
  explicit PackageSymbols(const Recipe& recipe);

  Names strong;
  /// The strong ones, and inline functions and variables.
  Names all;
  /// The listed globals that are static, by the names that sources give them.
  std::set<std::string> static_globals;
};

/// Labels, strings and static functions are numbered by each compilation, so here they are
/// numbered in the order of their first use.
std::string normal_code(const PtxModule& module, std::string_view function);

/// Whether two modules make the same of a function, and of all that it reaches.
bool same_code(const PtxModule& a, const PtxModule& b, std::string_view function);

/// PTX of a kernel that takes the address of each name, so that a link reports those that nothing
/// defines.
std::string address_taker_ptx(const Names& names);

}  // namespace kernpack::inline KERNPACK_ABI::detail
