// Takes in PTX, LTO-IR, cubins and fatbins that were compiled elsewhere.
#pragma once

#include "step/compiled.hpp"

namespace kernpack::compiler {

/// Fails the step if the file does not fit the step's architecture.
Compiled read_ready_made(Workspace& workspace, const Text& source);

}  // namespace kernpack::compiler
