// Finds the symbols that a manifest's names stand for, and checks foreign code against signatures.
#pragma once

#include <string>
#include <vector>

#include "step/compiled.hpp"

namespace kernpack::compiler {

struct Found {
  std::string symbol;
  const Compiled* code = nullptr;
};

/// By its symbol, or by its C++ name if only one has it. Code that cannot be read is taken on
/// trust until the trial link.
Found find_foreign(const Workspace& workspace, const std::vector<Compiled>& sources,
                   const Text& name, detail::CubinSymbol::Kind kind);

/// IR shows kinds and sizes, a kernel's PTX shows sizes, and a function's is checked with its
/// caller.
void check_foreign_types(const Workspace& workspace, const Found& found, const Text& signature,
                         const detail::Prototype& types);

}  // namespace kernpack::compiler
