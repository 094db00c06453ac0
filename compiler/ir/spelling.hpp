// LLVM 7's spelling of types, constants and metadata.
//
// That dialect has only typed pointers. Every pointer value is spelled i8*, and the writer casts
// it wherever an instruction needs the pointee's type.
#pragma once

#include <deque>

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

// Numbers metadata nodes as they are asked for. All debug information goes into one compile unit,
// because ptxas rejects a PTX module with two.
class MetadataTable {
 public:
  MetadataTable(Spelling& spelling, DebugLevel level) : spelling_(spelling), level_(level) {}

  // "!N", or "null" for what has no spelling.
  std::string reference(const llvm::Metadata* node);
  std::string add(std::string text);
  // Nothing if the expression uses an operation that LLVM 7 lacks.
  static std::optional<std::string> expression(const llvm::DIExpression& expression);

  // Every node, and the named metadata that debug information needs.
  std::string finish();

 private:
  std::string unit();
  std::string node_text(const llvm::MDNode& node);
  std::string type_text(const llvm::DIType& type);
  std::string tuple_text(const llvm::MDNode& node);

  Spelling& spelling_;
  DebugLevel level_;
  std::vector<std::string> texts_;
  llvm::DenseMap<const llvm::MDNode*, std::size_t> numbers_;
  std::deque<const llvm::MDNode*> pending_;
  const llvm::DICompileUnit* first_unit_ = nullptr;
  std::optional<std::size_t> unit_number_;
  std::vector<std::string> variables_;
};

}  // namespace kernpack::ir
