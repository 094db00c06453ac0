// The passes that bring a module within what libNVVM reads, in the order in which they run.
// Each keeps the meaning of what it rewrites, or throws an Error that names construct and function.
#pragma once

#include "inline_ptx.hpp"

namespace kernpack::ir {

// Answers __nvvm_reflect and removes the branches that are for other targets or options.
void fold_target_queries(llvm::Module& module, const Target& target, const Options& options);

// Nothing unwinds on a GPU: clean-up paths go, and Rust's panics become traps.
void remove_unwinding(llvm::Module& module);

// Rejects what no GPU code can do: throwing, thread-local data, long double and the like.
void refuse_unsupported(llvm::Module& module);

// Moves variables of the generic address space, as Rust and Numba make them, to global memory.
void place_variables(llvm::Module& module);

// Atomic accesses and fences become PTX with the same ordering and scope.
void lower_atomics(llvm::Module& module, const Target& target);

// Math intrinsics, frem and calls to the C math library become calls to libdevice.
void lower_math(llvm::Module& module, const Options& options);

// Every other intrinsic that libNVVM lacks is dropped, rewritten or given to the back end.
void lower_intrinsics(llvm::Module& module, BackEnd& back_end);

// The same for instructions: fneg, freeze, bfloat arithmetic, newer address spaces.
void lower_instructions(llvm::Module& module, BackEnd& back_end);

// A function needs a subprogram to keep the lines of what is inlined into it, and then each of its
// calls needs a location. This supplies both for bridges and other generated code.
void complete_locations(llvm::Module& module);

}  // namespace kernpack::ir
