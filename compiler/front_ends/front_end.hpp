// A front end turns the sources of one language into code that a step can cut into pieces.
#pragma once

#include <vector>

#include "manifest/languages.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

/// What a front end is asked for.
struct Job {
  Workspace& workspace;
  std::vector<Text> sources;
  /// The unit's variants that the code is for.
  size_t first = 0, count = workspace.unit.variants.size();
};

/// It fails the step, at the manifest's line, if it cannot.
using FrontEnd = std::vector<Compiled>(const Job& job);

/// Always gives one result, even without sources: C++ is also the glue of the other languages.
FrontEnd compile_cuda;
/// These two give one result, or with `debug` one for each source.
FrontEnd compile_ir;
FrontEnd compile_numba;
/// One result for each source, or for each object in it.
FrontEnd read_ready_made;

/// The unit's sources of one language, the package's first.
std::vector<Text> sources_in(const UnitSpec& unit, Language language);

/// Gives each source that is not C++ to its front end.
std::vector<Compiled> compile_foreign_sources(Workspace& workspace);

}  // namespace kernpack::compiler
