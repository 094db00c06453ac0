// Makes the machine code that `prelink` and `tuning` ask for.
#pragma once

#include "pack/assembly.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// Adds it to the assembly's writer, and gives what ptxas was asked to report. Throws a Failure
/// that points into the manifest.
std::string add_prelinks(Assembly& assembly, const std::vector<PrelinkRequest>& requests,
                         const Toolkit& toolkit, unsigned jobs, ResultCache& cache,
                         Diagnostics diagnostics);

}  // namespace kernpack::compiler
