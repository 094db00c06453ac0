// Reads flags of nvcc as the options that mean the same.
#pragma once

#include <string>
#include <vector>

#include "manifest/options.hpp"

namespace kernpack::compiler {

struct FlagProblem {
  size_t position;
  std::string message;
  /// The flag chooses architectures or outputs, which is kernpack's job. It has been left out.
  bool is_reserved = false;
};

/// Turns flags that have an option into it, and appends the rest to `options.nvcc_flags`.
std::vector<FlagProblem> absorb_flags(const std::vector<std::string>& flags, Options& options);

}  // namespace kernpack::compiler
