// Finds the variants that offered requests reach, part by part.
#pragma once

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Fills the plan's units, grids, impossible combinations and witnesses.
void plan_variants(Plan& plan, Diagnostics& diagnostics, Budget& budget);

/// What no request for the module may hold, given values for the module's own axes.
std::vector<const Condition*> exclusions_for(const Plan& plan, std::uint32_t part,
                                             const Values& values, Architecture architecture);

}  // namespace kernpack::compiler
