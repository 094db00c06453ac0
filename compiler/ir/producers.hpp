// What other producers of IR do that the rest of this program must not meet.
#pragma once

#include "module.hpp"

namespace kernpack::ir {

// Triton, and clang with -fcuda-short-ptr, give shared, constant and local pointers 32 bits.
// `layout` is the one that the module came with. Throws where the width can be seen in memory.
void widen_short_pointers(const std::string& source, llvm::StringRef layout, llvm::Module& module);

// For the end of an error in reading `bytes`: what tells that a newer LLVM wrote them, if anything.
// `rest` is the text from the place of the error on.
std::string advice_on_version(llvm::StringRef bytes, llvm::StringRef rest = {});

}  // namespace kernpack::ir
