// Runs the unit steps of a plan, and reads what they leave.
#pragma once

#include <string>
#include <vector>

#include "pack/assembly.hpp"
#include "pipeline/build.hpp"

namespace kernpack::compiler {

struct Step {
  const UnitSpec* unit;
  Architecture architecture;
  NativeCode native_code;

  /// As "scan.0123456789-86". A native unit's ends in .real or .virtual if its architecture does.
  [[nodiscard]] std::string name() const;
};

std::vector<Step> steps_of(const Plan& plan);

/// Reads the results in `folder`. One that is damaged or stale is removed, and is an error.
BuiltUnits units_in(const Plan& plan, const std::string& folder);

/// Leaves each result in `folder`.
void run_steps(const Build& request, const std::vector<Step>& steps, const std::string& folder);

/// Runs the steps of `second` that `first`, whose results are in `folder`, did not have.
void run_new_steps(const Build& request, const Plan& first, const Plan& second,
                   const std::string& folder);

}  // namespace kernpack::compiler
