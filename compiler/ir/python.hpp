// Has numba-cuda turn the functions of a Python source into LLVM IR.
#pragma once

#include "request.hpp"

namespace kernpack::ir {

struct PythonOutput {
  // Text modules. Together they define each requested name with the request's signature.
  std::vector<std::string> modules;
  std::vector<std::string> dependencies;
};

[[nodiscard]] PythonOutput compile_python(const Request& request);

}  // namespace kernpack::ir
