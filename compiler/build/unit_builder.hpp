// One build step: a unit, for one architecture.
#pragma once

#include "build/section.hpp"
#include "build/workspace.hpp"

namespace kernpack::compiler {

/// Throws a Failure that points into the manifest.
BuiltUnit build_unit(Workspace& workspace);

}  // namespace kernpack::compiler
