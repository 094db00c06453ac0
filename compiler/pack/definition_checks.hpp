// Checks that the units of a link mean the same by the names that they share. The linkers take one
// definition for all of them, and compare no types.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

void check_definitions(const Assembly& assembly, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
