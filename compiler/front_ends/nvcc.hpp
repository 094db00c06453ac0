// Runs nvcc for a step, and points its errors at the manifest.
#pragma once

#include <optional>
#include <string>

#include "facts/listing.hpp"
#include "generate/unit_source.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// The defines that the unit's own text should hold. nvcc would mangle many values on its command
/// line, and a macro named T would break its headers.
std::map<std::string, std::string> defines_in_source(const Options& options);

/// The sources, by the names that nvcc is to know them by.
std::vector<Include> includes_for(Workspace& workspace, const std::vector<Text>& sources);

/// What one run of nvcc makes.
enum class Product {
  /// A compressed fatbin.
  ir,
  /// A fatbin that is not compressed.
  ir_and_ptx,
  ptx,
  /// PTX without -rdc.
  whole_ptx,
  /// Machine code without -rdc, for a target that is still to be named.
  whole_cubin,
};

/// `listing` receives the listing, unless it is null.
std::string compile_unit(Workspace& workspace, const UnitSource& source, Product product,
                         std::optional<Listing>* listing = nullptr);

/// Machine code, as a build without kernpack would make it.
std::string compile_plain(Workspace& workspace, const UnitSource& source, Architecture target);

/// The output is the fatbin if it succeeds. A failure is no error of the step.
Outcome try_compiling_ir(Workspace& workspace, const std::string& text);

}  // namespace kernpack::compiler
