// Looks for damage in what a package's reader would check only when it is used.
#pragma once

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Reads each image, and the headers of an open slot. Throws if one is damaged.
void check_section(const detail::PackageFile& file, const detail::LoadedSection& section);

}  // namespace kernpack::compiler
