// What the calls of a kernel in a package say, taken together.
#pragma once

#include <vector>

#include "package/resolver.hpp"
#include "package/tables.hpp"

namespace kernpack::compiler {

/// Its own, and those of its cases.
std::vector<const detail::format::Call*> calls_of(const detail::format::Kernel& kernel);

/// Those that any of its calls has in `choose`.
detail::AxisSet chosen_axes(const detail::format::Kernel& kernel);

}  // namespace kernpack::compiler
