// Follows the addresses of variables and functions through PTX: through registers, calls and
// initial values. Where it loses sight of one, it says so.
#pragma once

#include <compare>
#include <map>
#include <set>

#include "facts/ptx_instructions.hpp"

namespace kernpack::compiler {

struct VariableUse {
  bool read = false;
  bool written = false;
  /// Its address goes where it cannot be followed: into memory, or to code that is not at hand.
  bool escapes = false;
};

/// As much of a function's type as tells whether a call could reach it.
struct CallShape {
  bool has_result = false;
  std::uint32_t parameters = 0;

  auto operator<=>(const CallShape&) const = default;
};

/// What code does with the addresses of functions, those in virtual tables included.
struct CodeAddresses {
  /// The functions whose address it takes, and those of them whose address escapes.
  std::set<CallShape> taken, given;
  /// Its calls through an address that may have come from other code.
  std::set<CallShape> called;

  void merge(const CodeAddresses& other);
};

struct Flow {
  /// Every variable in global or constant memory that the code may touch.
  std::map<const detail::PtxItem*, VariableUse> variables;
  CodeAddresses code;
};

class AddressFlow {
 public:
  explicit AddressFlow(const detail::PtxModule& module) : module_(module) {}

  /// What happens when other code calls the functions among `roots`, and reads the variables.
  Flow from(const detail::Names& roots);

 private:
  const detail::PtxModule& module_;
  std::map<const detail::PtxItem*, PtxFunction> functions_;
};

}  // namespace kernpack::compiler
