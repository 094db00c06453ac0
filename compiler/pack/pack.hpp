// The last step of a build: gathers the units, checks them, and prelinks.
#pragma once

#include <string>

#include "pack/assembly.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// Gives the bytes of the package.
std::string pack(Assembly& assembly, const Toolkit& toolkit, unsigned jobs, ResultCache& cache,
                 Diagnostics& diagnostics);

}  // namespace kernpack::compiler
