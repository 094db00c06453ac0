// Turns what a manifest says of defaults, cases and exclusions into the resolver's rules.
#pragma once

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Fills the plan's rules. Reports kernels that are left without an architecture.
void plan_rules(Plan& plan, Diagnostics& diagnostics, Budget& budget);

}  // namespace kernpack::compiler
