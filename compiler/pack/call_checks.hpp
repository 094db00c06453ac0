// Checks each call against the parameters and constants of the variants that were built for it.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

/// Throws a Failure with all the errors.
void check_built_calls(const Assembly& assembly, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
