// The instructions of a PTX function, as far as they move addresses about.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "code/ptx.hpp"

namespace kernpack::compiler {

/// A function or variable of the module, or else a register or parameter by its number.
struct PtxName {
  const detail::PtxItem* item = nullptr;
  std::uint32_t number = 0;
};

struct PtxOperand {
  /// Several for a vector or a list, and none for a constant.
  std::vector<PtxName> names;
  /// It stands in square brackets.
  bool is_address = false;
  /// It stands in parentheses, as the results and arguments of a call do.
  bool is_list = false;
};

struct PtxInstruction {
  /// With its suffixes, as "ld.global.u32".
  std::string operation;
  std::vector<PtxOperand> operands;
};

struct PtxFunction {
  /// The numbers of its results and parameters.
  std::vector<std::uint32_t> results, parameters;
  std::vector<PtxInstruction> instructions;
  /// How many numbers there are.
  std::uint32_t names = 0;
};

PtxFunction read_function(const detail::PtxModule& module, const detail::PtxItem& function);

}  // namespace kernpack::compiler
