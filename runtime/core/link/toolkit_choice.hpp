// Chooses among the packages that a library ships, one for each major version of CUDA.
#pragma once

#include <string>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// For ops.kernpack: that path if there is such a file, else the one of ops.cu12.kernpack,
/// ops.cu13.kernpack and so on that suits the installed driver and nvJitLink best, else that path.
std::string package_file_for(const std::string& path);

}  // namespace kernpack::inline KERNPACK_ABI::detail
