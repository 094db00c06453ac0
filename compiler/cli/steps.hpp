// Runs the unit steps of a plan, and reads what they leave.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "pack/assembly.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

struct Step {
  const UnitSpec* unit;
  Architecture architecture;
};

std::vector<Step> steps_of(const Plan& plan);

/// Where the pack step looks for a unit step's result.
std::string built_path(const std::string& folder, Step step);

/// Reads the results in `folder`. One that is damaged or stale is removed, and is an error.
BuiltUnits units_in(const std::string& folder);

/// What the steps of one build have in common.
struct StepRunner {
  const BuildSettings& settings;
  const Toolkit& toolkit;
  /// Has the manifest, and no messages.
  const Diagnostics& manifest;
  unsigned jobs = 0;
  /// These are called on several threads.
  std::function<void(Step)> before = [](Step) {};
  std::function<void(const Workspace&)> after = [](const Workspace&) {};

  void run(const std::vector<Step>& steps, const std::string& folder) const;
};

/// Which kernels share state shows only once their units are built. They are then planned again as
/// modules, and this builds the units that the first plan lacked. `folder` has the first plan's.
void build_shared_modules(const Arguments& arguments, const Plan& plan, const StepRunner& runner,
                          const std::string& folder);

/// The modules that `build_shared_modules` chose, for `PlanSettings`.
std::map<std::string, std::string> shared_modules_in(const std::string& folder);

}  // namespace kernpack::compiler
