// The links that the compiler makes itself.
#pragma once

#include "link/machine.hpp"
#include "package/recipe.hpp"

namespace kernpack::compiler {

/// Links a recipe from each form that it has, for its own architecture. Throws the first failure.
/// Gives what the kernel's flags ask ptxas to report, of the link that a user would get.
std::string trial_link(const detail::PackageFile& file, const detail::Recipe& recipe,
                       detail::Machine machine);

/// Calls `link` with each position, for links whose code is kept. Those at -O0 come when all the
/// rest are done, since they impair every link that follows.
void link_in_parallel(size_t count, unsigned jobs, const std::function<bool(size_t)>& at_level_zero,
                      const std::function<void(size_t)>& link);

}  // namespace kernpack::compiler
