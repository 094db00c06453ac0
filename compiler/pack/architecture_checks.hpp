// Warns where a device would run the branch that the sources mean for older ones.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

void check_architectures(const Assembly& assembly, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
