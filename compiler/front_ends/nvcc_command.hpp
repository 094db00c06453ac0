// What nvcc is told: on its command line, and at the start of a unit's source.
#pragma once

#include <string>
#include <vector>

#include "generate/unit_source.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

/// What one run of nvcc makes.
enum class Product {
  /// A compressed fatbin.
  ir,
  /// A fatbin that is not compressed. sccache cannot make it.
  ir_and_ptx,
  ptx,
  /// PTX without -rdc.
  whole_ptx,
  /// Machine code without -rdc, for a target that is still to be named.
  whole_cubin,
};

inline bool has_ir(Product product) { return product <= Product::ir_and_ptx; }

/// Compiles the workspace's unit.cu. `outputs` are the flags that name what it writes.
Command nvcc_command(Workspace& workspace, Product product, const List& outputs, bool launched);

/// The same for the preprocessor alone, which `outputs` say how to run.
Command preprocessor_command(Workspace& workspace, const List& outputs);

/// Whether plain `char` is, in device code. nvcc goes by the processor that its host compiler
/// builds for, and ignores -funsigned-char.
bool char_is_unsigned(Workspace& workspace);

/// Whether `real` is the toolkit's header of the name `given`.
bool is_toolkit_header(const Toolkit& toolkit, const std::filesystem::path& real,
                       const std::string& given);

/// Most macros stand in the unit's own text. nvcc would mangle many values on its command line, and
/// a macro named T would break its headers.
Preamble preamble_of(Workspace& workspace, const std::vector<Text>& sources);

}  // namespace kernpack::compiler
