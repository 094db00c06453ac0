// Turns a manifest's `tuning` into the package's tables.
#pragma once

#include "pack/assembly.hpp"
#include "tuning/results.hpp"

namespace kernpack::compiler {

/// All that its files hold. Throws a Failure that points at a damaged line.
Results results_of(const Manifest& manifest, Diagnostics& diagnostics);

/// Adds the tables to the assembly's writer, and their winners to `prelinks`. Warns of results that
/// have gone stale.
void add_tables(Assembly& assembly, std::vector<PrelinkRequest>& prelinks,
                Diagnostics& diagnostics);

}  // namespace kernpack::compiler
