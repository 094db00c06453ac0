// What the commands that read a manifest share.
#pragma once

#include "cli/commands.hpp"
#include "plan/plan.hpp"
#include "step/settings.hpp"
#include "tools/toolkit.hpp"

namespace kernpack::compiler {

/// With the architectures and forms of the command line, and of the build's flags. Without a
/// toolkit, the one that kernpack was built with is assumed.
PlanSettings plan_settings(const Arguments& arguments, const Toolkit* toolkit,
                           const BuildSettings& build = {});

BuildSettings build_settings(const Arguments& arguments);

}  // namespace kernpack::compiler
