// A link that is made only to see that it works.
#pragma once

#include "link/machine.hpp"
#include "package/recipe.hpp"

namespace kernpack::compiler {

/// Links a recipe from each form that it has, for its own architecture. Throws the first failure.
void trial_link(const detail::PackageFile& file, const detail::Recipe& recipe,
                const detail::Machine& machine);

}  // namespace kernpack::compiler
