// Turns a plan into a package's index.
#pragma once

#include "package/package_file.hpp"
#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Everything but the sections and prelinks, which are known only once they are built.
detail::format::IndexT make_index(const Plan& plan);

}  // namespace kernpack::compiler
