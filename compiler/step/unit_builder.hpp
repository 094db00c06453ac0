// One build step: a unit, for one architecture.
#pragma once

#include "step/section.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// Throws a Failure that points into the manifest.
BuiltUnit build_unit(Workspace& workspace);

}  // namespace kernpack::compiler
