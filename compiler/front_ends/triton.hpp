// The front end for Triton. Its code is finished, so it gives variants where the others give code
// to cut them from.
#pragma once

#include <filesystem>

#include "manifest/json.hpp"
#include "step/compiled.hpp"

namespace kernpack::compiler {

/// What a source is told if it asks about the device.
Json device_json(Architecture architecture);

/// Runs compiler/python/kernpack_triton.py with its files in `folder`, which is absolute. It starts
/// in the working folder, since the environment may hold relative paths. Its output is the result's
/// "output". If Python or Triton is missing, or crashes, the result has "failure".
Json run_triton(const std::string& python, const std::filesystem::path& folder, const Json& job);

/// What kernpack_triton_build.py gives for the unit. `cpp` tells what its signatures mean.
Json compile_triton(Workspace& workspace, const Compiled& cpp);

}  // namespace kernpack::compiler
