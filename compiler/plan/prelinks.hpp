// Expands `prelink` into requests.
#pragma once

#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Fills the plan's prelinks. Its variants have been planned.
void plan_prelinks(Plan& plan, Diagnostics& diagnostics, Budget& budget);

}  // namespace kernpack::compiler
