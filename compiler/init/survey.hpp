// Compiles a CUDA file, and finds the kernels in it.
#pragma once

#include <string>
#include <vector>

#include "init/instance.hpp"
#include "step/workspace.hpp"

namespace kernpack::compiler {

struct Survey {
  std::vector<KernelInstance> instances;
  /// The headers that declare the types of their parameters, by the names that find them.
  std::vector<std::string> host_includes;
  /// What the manifest's author should know.
  std::vector<std::string> remarks;
};

/// The workspace's unit has the file as its one source, and no variants.
Survey survey_kernels(Workspace& workspace);

}  // namespace kernpack::compiler
