// Finds the finished machine code that a package holds for a recipe.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "package/recipe.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

std::vector<Architecture> prelinked_targets(const PackageFile& file, const Recipe& recipe);

/// The cubin for one of those targets, and the form that it was linked from.
std::pair<std::string, Form> prelinked_cubin(const PackageFile& file, const Recipe& recipe,
                                             Architecture target);

}  // namespace kernpack::inline KERNPACK_ABI::detail
