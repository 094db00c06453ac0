// Carries out one route: gathers a recipe's inputs, links them, and checks the result.
#pragma once

#include <string>

#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

enum class Output {
  cubin,
  /// The PTX that LTO makes, or that the PTX route would assemble.
  ptx,
};

/// The attempt has no obstacle. An attempt that stops at PTX gives PTX if the machine has no
/// driver. With `report`, the flags that ask ptxas for one apply, and it receives what ptxas says.
std::string final_link(const PackageFile& file, const Recipe& recipe, const Attempt& attempt,
                       const Machine& machine, Output output = Output::cubin,
                       const std::string& dump_dir = {}, std::string* report = nullptr);

/// Such a link impairs the LTO links that follow it in its process.
inline bool links_at_level_zero(const Recipe& recipe) {
  return recipe.options->opt() == 0 || (recipe.full_debug && recipe.options->opt() > 0);
}

/// Throws unless the cubin or PTX has the recipe's kernels and globals. The linkers report success
/// without one that they were told to keep.
void require_symbols(const Recipe& recipe, const std::string& code);

}  // namespace kernpack::inline KERNPACK_ABI::detail
