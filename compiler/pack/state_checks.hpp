// Reports state that the package would copy, where one CUDA program shares it.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

/// The kernels that can share a library have been put in one module.
void check_state(const Assembly& assembly, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
