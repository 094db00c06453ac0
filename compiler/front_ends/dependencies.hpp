// Notes in a workspace the files that nvcc has read.
#pragma once

#include <string_view>

#include "step/workspace.hpp"

namespace kernpack::compiler {

/// From what -MD writes.
void read_depfile(Workspace& workspace, std::string_view text);

/// From the preprocessor's output. That spares the second run of it which -MD makes.
void read_line_markers(Workspace& workspace, std::string_view preprocessed);

}  // namespace kernpack::compiler
