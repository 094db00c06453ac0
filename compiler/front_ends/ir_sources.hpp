// Runs kernpack-ir for a step.
#pragma once

#include <vector>

#include "step/compiled.hpp"

namespace kernpack::compiler {

/// The sources are IR or Python. They give one module, or with `debug` one each.
std::vector<Compiled> compile_ir(Workspace& workspace, const std::vector<Text>& sources);

}  // namespace kernpack::compiler
