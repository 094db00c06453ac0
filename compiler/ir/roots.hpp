// Decides what a module shows to the linker, and under which names.
#pragma once

#include "module.hpp"
#include "request.hpp"

namespace kernpack::ir {

// Exposes the roots in nvcc's calling convention, makes every other function internal and drops
// what is then unreachable. Fills in the symbols and the roots' prototypes.
[[nodiscard]] Description expose_roots(llvm::Module& module, const Roots& roots);

// Puts calls to undefined functions into nvcc's calling convention and describes them.
void adapt_undefined_functions(llvm::Module& module, Description& description);

// One module for each input that still has definitions. Symbols that they share become visible
// under names that `salt` keeps apart from those of other runs.
[[nodiscard]] std::vector<std::unique_ptr<llvm::Module>> split_by_source(llvm::Module& module,
                                                                         const std::string& salt);

// Renames every symbol that PTX could not spell.
void legalise_names(llvm::Module& module);

}  // namespace kernpack::ir
