// Bridges between a producer's calling convention and nvcc's. The linker inlines a call only if
// both sides give it the same IR type, so the bridges reproduce nvcc's types field for field.
#pragma once

#include "module.hpp"
#include "request.hpp"

namespace kernpack::ir {

// The prototype as C++ sees it, however the IR passes each value.
[[nodiscard]] Prototype prototype_of(const llvm::Function& function);

[[nodiscard]] bool follows_nvcc_convention(const llvm::Function& function);

// Returns a new visible function `name` that nvcc's code can call. `function` becomes internal.
llvm::Function& export_function(llvm::Function& function, const std::string& name);

// Gives `declaration` a body that calls the function of its name as nvcc would.
void import_function(llvm::Function& declaration);

// Returns the kernel that has the name of `function`: itself, or a new one that calls it.
llvm::Function& make_kernel(llvm::Function& function);

}  // namespace kernpack::ir
