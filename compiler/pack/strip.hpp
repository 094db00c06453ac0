// Makes a package for fewer devices.
#pragma once

#include <string>
#include <vector>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Keeps what selection would choose for each device. The generated header still fits, and the
/// format's version stays, as does every field that this release does not know. `orphans` receives
/// the kernels that none of the devices can run.
std::string strip_package(const detail::PackageFile& file, const std::vector<Capability>& devices,
                          std::vector<std::string>& orphans);

}  // namespace kernpack::compiler
