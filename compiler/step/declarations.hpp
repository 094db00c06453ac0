// The headers that an open slot carries in the package, so that callers' source can be compiled.
#pragma once

#include <optional>
#include <string>

#include "code/source_files.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The least that declares the unit's slot under NVRTC: the package's sources, else those and the
/// slot's own, with the project's headers. Warns, and gives nothing, if neither does.
std::optional<detail::SourceFiles> carried_declarations(Workspace& workspace);

}  // namespace kernpack::compiler
