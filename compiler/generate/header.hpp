// The header with a package's typed launchers.
#pragma once

#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Depends only on the package's names, axes, signatures and defaults.
std::string generate_header(const kernpack_format::Index& index);

}  // namespace kernpack::compiler
