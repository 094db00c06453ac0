// The last step of a build: gathers the units, checks them, and prelinks.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "build/section.hpp"
#include "build/toolkit.hpp"
#include "plan/plan.hpp"

namespace kernpack::compiler {

/// Gives the bytes of the package. `built` gives each unit's step result, once.
std::string pack(const Plan& plan, const Toolkit& toolkit,
                 const std::function<BuiltUnit(const UnitSpec&, Architecture)>& built,
                 unsigned jobs, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
