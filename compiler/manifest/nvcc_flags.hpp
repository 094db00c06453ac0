// Reads flags of nvcc as the options that mean the same.
#pragma once

#include <string>
#include <vector>

#include "manifest/nvcc_grammar.hpp"
#include "manifest/options.hpp"

namespace kernpack::compiler {

struct FlagProblem {
  enum class Kind { wrong, chooses_architectures, chooses_outputs };

  size_t position;
  std::string message;
  Kind kind = Kind::wrong;
};

struct Flags {
  /// Flags that have no option of their own are in its `nvcc_flags`.
  Options stated;
  /// A flag for one math option overrides --use_fast_math, wherever it stands.
  bool fast_math = false;
  /// Those that -gencode, -arch and -code name, as CMake would write them.
  List architectures;
  /// The flags with a problem are left out of `stated`.
  std::vector<FlagProblem> problems;

  [[nodiscard]] Options options() const;
};

Flags read_flags(const List& words, const OptionsFiles& files);

/// What nvcc would tell ptxas because of flags that have no option of their own.
List implied_ptxas_flags(const List& nvcc_flags);

}  // namespace kernpack::compiler
