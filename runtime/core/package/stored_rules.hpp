// Reads the resolver's rules out of a package.
#pragma once

#include <utility>

#include "package/package_file.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Those of the kernel's module, without their architectures, and the kernel's position among the
/// members. Every axis and value in them exists.
std::pair<Rules, std::uint32_t> read_rules(const PackageFile& file, std::uint32_t kernel);

}  // namespace kernpack::inline KERNPACK_ABI::detail
