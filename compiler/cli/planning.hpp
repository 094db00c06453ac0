// What the commands that read a manifest share.
#pragma once

#include "cli/commands.hpp"
#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Plans with the architectures and forms of the command line. Warnings stay in `diagnostics`.
Plan plan_for(const Arguments& arguments, detail::CudaVersion toolkit, Diagnostics& diagnostics,
              std::map<std::string, std::string> modules = {});

}  // namespace kernpack::compiler
