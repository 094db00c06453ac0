// Fills a section with the variants of a unit that is written in Triton.
#pragma once

#include "step/section.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

void add_triton_variants(Workspace& workspace, SectionBuilder& section);

}  // namespace kernpack::compiler
