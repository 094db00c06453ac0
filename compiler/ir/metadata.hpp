// LLVM 7's spelling of metadata.
#pragma once

#include <deque>

#include "spelling.hpp"

namespace kernpack::ir {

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
