// Kernels that only the host code of a source instantiates. They are cut out of PTX like any other
// code that no variant reaches, but LTO-IR cannot be cut.
#pragma once

#include <optional>
#include <string>

#include "generate/unit_source.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

/// Compiles the source again with those instantiations turned off. Nothing if they are too small to
/// be worth that, or if C++ has no name for them.
std::optional<std::string> ir_without_strays(Workspace& workspace, const UnitSource& source,
                                             const Compiled& code);

}  // namespace kernpack::compiler
