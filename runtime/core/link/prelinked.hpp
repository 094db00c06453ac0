// Finds the code that a package holds for a recipe, and that needs no link.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "link/selection.hpp"
#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// With the architecture, what a package knows a prelink by: the unit and position of each variant.
using PrelinkIdentity = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
PrelinkIdentity identity_of(const Recipe& recipe);

std::vector<Finished> finished_code(const PackageFile& file, const Recipe& recipe);

/// The cubin for one of those.
std::string finished_cubin(const PackageFile& file, const Recipe& recipe, Finished finished);

/// The whole-program PTX of a recipe that has it, or a fatbin of that with its flags for ptxas.
std::string native_ptx(const PackageFile& file, const Recipe& recipe);

}  // namespace kernpack::inline KERNPACK_ABI::detail
