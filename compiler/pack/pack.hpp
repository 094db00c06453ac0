// The last step of a build: gathers the units, checks them, and prelinks.
#pragma once

#include <string>

#include "pack/assembly.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// Gives the bytes of the package.
std::string pack(const Plan& plan, const Toolkit& toolkit, const BuiltUnits& built, unsigned jobs,
                 Diagnostics& diagnostics);

}  // namespace kernpack::compiler
