// Stores the checksums by which tuning results know a variant's code.
#pragma once

#include "pack/assembly.hpp"

namespace kernpack::compiler {

/// Fills `codes` in the grids of the parts that a call with `choose` reaches. It needs the
/// assembly's facts, and not yet its file.
void add_code_checksums(const Assembly& assembly, detail::format::IndexT& index);

}  // namespace kernpack::compiler
