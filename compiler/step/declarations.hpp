// The headers that an open slot carries in the package, so that callers' source can be compiled.
#pragma once

#include <optional>
#include <string>

#include "code/source_files.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The least that declares the most rows of the unit's slot under NVRTC: the package's sources,
/// else those and the slot's own, with the project's headers. Warns of a row that they leave out,
/// unless its signature needs no header of the project's.
detail::SourceFiles carried_declarations(Workspace& workspace);

}  // namespace kernpack::compiler
