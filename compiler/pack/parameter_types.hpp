// Records the types that kernels take, so that a generated header can compare the host's with them.
#pragma once

#include "pack/assembly.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// Warns of a kernel whose variants mean different types by one signature.
void add_parameter_types(Assembly& assembly, const Toolkit& toolkit, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
