// What PTX does with its device variables. PTX does not say which of them were const.
#pragma once

#include <map>
#include <string>

#include "code/ptx.hpp"

namespace kernpack::compiler {

struct VariableUse {
  bool read = false;
  /// Stored to, or handed on while it is of a kind that may be stored to.
  bool written = false;
};

/// For each variable in global or constant memory that the named code touches.
std::map<std::string_view, VariableUse> variable_uses(const detail::PtxModule& module,
                                                      const detail::Names& names);

/// A variable's name as C++ spells it, without what nvcc adds to one with internal linkage.
std::string source_name(std::string_view symbol);

}  // namespace kernpack::compiler
