// Vocabulary that the steps share for reading, editing and blaming a module.
#pragma once

#include "errors.hpp"
#include "llvm.hpp"

namespace kernpack::ir {

using Builder = llvm::IRBuilder<>;

// NVPTX address spaces. libNVVM does not know the last two.
inline constexpr unsigned generic_space = 0;
inline constexpr unsigned global_space = 1;
inline constexpr unsigned shared_space = 3;
inline constexpr unsigned constant_space = 4;
inline constexpr unsigned local_space = 5;
inline constexpr unsigned tensor_space = 6;
inline constexpr unsigned cluster_space = 7;

// Every definition remembers the input that it came from in this string attribute.
inline constexpr const char* source_attribute = "kernpack-source";
// Entries of !nvvm.annotations travel as string attributes with this prefix.
inline constexpr const char* annotation_prefix = "kernpack-annotation-";

[[nodiscard]] std::string source_of(const llvm::GlobalValue& value);
[[nodiscard]] bool is_kernel(const llvm::Function& function);
[[nodiscard]] std::string type_name(const llvm::Type& type);

// An error that names the source, the function and, if the IR records it, the line.
[[nodiscard]] Error error_at(const llvm::Instruction& instruction, const std::string& message);
[[nodiscard]] Error error_at(const llvm::GlobalValue& value, const std::string& message);

// Snapshots, so that the caller may edit the module while it walks them.
[[nodiscard]] std::vector<llvm::Instruction*> all_instructions(llvm::Module& module);
[[nodiscard]] std::vector<llvm::CallInst*> calls_to(llvm::Module& module, llvm::StringRef prefix);

// Erases `old`. `replacement` may be null if `old` has no uses.
void replace(llvm::Instruction& old, llvm::Value* replacement);

llvm::CallInst* call_by_name(Builder& builder, const std::string& name, llvm::Type* result,
                             llvm::ArrayRef<llvm::Value*> arguments);

// A stack slot in the entry block of the function that `builder` is in.
llvm::AllocaInst* temporary(Builder& builder, llvm::Type* type, llvm::Align alignment);

// Runs LLVM's own passes, named as for `opt -passes=`.
void run_passes(llvm::Module& module, const char* pipeline);

}  // namespace kernpack::ir
