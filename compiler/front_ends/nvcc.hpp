// Runs nvcc for a step, through the build's launcher, and gathers what it leaves.
#pragma once

#include <optional>
#include <string>

#include "facts/listing.hpp"
#include "front_ends/nvcc_command.hpp"

namespace kernpack::compiler {

/// The code is empty unless the product has it and the run has succeeded.
struct NvccRun {
  Outcome outcome;
  /// A compressed fatbin.
  std::string ir = {};
  std::string ptx = {};
};

/// A failure is no error of the step.
NvccRun try_compiling_ir(Workspace& workspace, const std::string& text);

/// Notes the warnings, and the files that were read. `listing` receives the listing, unless it is
/// null.
NvccRun compile_unit(Workspace& workspace, const UnitSource& source, Product product,
                     std::optional<Listing>* listing = nullptr);

/// Machine code, as a build without kernpack would make it.
std::string compile_plain(Workspace& workspace, const UnitSource& source, Architecture target);

}  // namespace kernpack::compiler
