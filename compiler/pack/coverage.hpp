// Finds requests that between them reach all of a package.
#pragma once

#include <vector>

#include "package/recipe.hpp"
#include "plan/requests.hpp"

namespace kernpack::compiler {

/// Recipes that between them hold every unit, or with `every_variant` every variant.
std::vector<detail::Recipe> covering_recipes(const detail::PackageFile& file, bool every_variant);

AxisSizes axis_sizes(const detail::format::Index& index);

}  // namespace kernpack::compiler
