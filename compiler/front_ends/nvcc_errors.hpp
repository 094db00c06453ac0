// Turns a failure of nvcc into an error at the manifest's line.
#pragma once

#include <string>

#include "generate/unit_source.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// Ends the step. `output` is what nvcc said of `source`.
[[noreturn]] void refuse_compilation(Workspace& workspace, const UnitSource& source,
                                     const std::string& output);

}  // namespace kernpack::compiler
