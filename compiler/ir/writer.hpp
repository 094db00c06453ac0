// Serialises a lowered module for libNVVM. Nothing else knows that the format is text.
#pragma once

#include "module.hpp"
#include "request.hpp"

namespace kernpack::ir {

inline constexpr const char* nvvm_triple = "nvptx64-nvidia-cuda";
inline constexpr const char* nvvm_layout =
    "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-"
    "v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64";

enum class DebugLevel { none, lines, full };

struct Dialect {
  bool is_modern = false;  // from sm_100 on, libNVVM is built on a recent LLVM
  DebugLevel debug = DebugLevel::none;
  std::array<int, 4> version{};  // the operands of !nvvmir.version
};

[[nodiscard]] std::string write_module(const llvm::Module& module, const Dialect& dialect);

}  // namespace kernpack::ir
