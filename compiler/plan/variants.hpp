// Finds the variants that offered requests reach, part by part.
#pragma once

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Fills the plan's units, grids and witnesses.
void plan_variants(Plan& plan, Diagnostics& diagnostics, Budget& budget);

}  // namespace kernpack::compiler
