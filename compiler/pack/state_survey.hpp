// Which kernels reach which state. Each linked library has its own copy of every variable and
// function, where one CUDA program has a single one.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pack/assembly.hpp"

namespace kernpack::compiler {

/// What the links of one module do with a variable.
struct Reach {
  VariableFacts variable;
  /// Up to two of the links that change it, and of those that read it: enough to tell whether one
  /// changes it for another. Each comes with its architecture.
  std::map<std::string, std::set<detail::Key>> writers, readers;
};

/// What the links of one module do with the addresses of functions of one shape.
struct Calls {
  bool gives = false, calls = false;
  /// Some link calls through such an address, takes none itself, and goes through LTO.
  bool stranded = false;
};

/// A static variable of which two units of one link each have a copy.
struct Split {
  VariableFacts variable;
  Member first, second;
};

/// Modules that would be wrong in separate libraries.
struct Bond {
  /// The variable's name. Empty if they pass the address of a function.
  std::string variable;
  /// The first has not agreed to a copy of its own.
  std::vector<std::uint32_t> modules;
  /// If not, the code only hands on an address, and what becomes of that cannot be seen.
  bool certain = false;
};

struct StateSurvey {
  explicit StateSurvey(const Assembly& assembly);

  /// By a variable's key or a function's shape, and then by module.
  std::map<std::string, std::map<std::uint32_t, Reach>> variables;
  std::map<CallShape, std::map<std::uint32_t, Calls>> functions;
  std::vector<Split> splits;

  [[nodiscard]] std::vector<Bond> bonds() const;
};

/// For each kernel that must share a library and can: the module to put it in, for `PlanSettings`.
std::map<std::string, std::string> modules_to_share(const Assembly& assembly);

}  // namespace kernpack::compiler
