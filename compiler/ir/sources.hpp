// Reads a request's inputs into one verified module with NVVM's triple and data layout.
#pragma once

#include "module.hpp"
#include "request.hpp"

namespace kernpack::ir {

// NVVM's own atomic intrinsics are relaxed and device-wide, but LLVM's parser rewrites them as
// sequentially consistent and system-wide. Text inputs carry them under this prefix instead.
inline constexpr const char* nvvm_atomic_prefix = "kept.nvvm.atomic.load.";

struct Sources {
  std::unique_ptr<llvm::Module> module;
  std::vector<std::string> dependencies;
};

[[nodiscard]] Sources read_sources(const Request& request, llvm::LLVMContext& context);

}  // namespace kernpack::ir
