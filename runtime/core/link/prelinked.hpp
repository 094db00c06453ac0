// Finds the finished machine code that a package holds for a recipe.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// With the architecture, what a package knows a prelink by: the unit and position of each variant.
using PrelinkIdentity = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
PrelinkIdentity identity_of(const Recipe& recipe);

std::vector<Architecture> prelinked_targets(const PackageFile& file, const Recipe& recipe);

/// The cubin for one of those targets, and the form that it was linked from.
std::pair<std::string, Form> prelinked_cubin(const PackageFile& file, const Recipe& recipe,
                                             Architecture target);

}  // namespace kernpack::inline KERNPACK_ABI::detail
