// LLVM 7's spelling of types and constants.
//
// That dialect has only typed pointers. Every pointer value is spelled i8*, and the writer casts
// it wherever an instruction needs the pointee's type.
#pragma once

#include "writer.hpp"

namespace kernpack::ir {

[[nodiscard]] std::string in_quotes(llvm::StringRef text);

class Spelling {
 public:
  std::string type(llvm::Type* type);
  std::string pointer_to(llvm::Type* pointee, unsigned space);
  // A byval parameter is the one pointer that must name its pointee.
  std::string parameter_type(llvm::Type* type, llvm::AttributeSet attributes);
  std::string function_type(llvm::FunctionType* type, llvm::AttributeList attributes);

  static std::string symbol(const llvm::GlobalValue& value);
  // The symbol with its own type in front, not cast to i8*.
  std::string typed_symbol(const llvm::GlobalValue& value);
  std::string constant(const llvm::Constant& value);
  std::string typed_constant(const llvm::Constant& value);

  // The named structs that have been spelled so far.
  [[nodiscard]] const std::string& struct_definitions() const { return definitions_; }

 private:
  std::string struct_body(llvm::StructType* record);
  std::string aggregate(const llvm::Constant& value);
  std::string expression(const llvm::ConstantExpr& value);

  llvm::SmallPtrSet<llvm::StructType*, 16> defined_;
  std::string definitions_;
};

}  // namespace kernpack::ir
