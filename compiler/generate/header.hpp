// The header with a package's typed launchers, and the source that gives it the package.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Depends only on the package's names, axes, signatures and defaults.
std::string generate_header(const kernpack_format::Index& index);

/// The source that embeds the package file at `path`, whose bytes have the checksum `checksum`.
std::string generate_embedding(const kernpack_format::Index& index, const std::string& path,
                               std::uint64_t checksum);

/// The source that finds the package at run time, in `folders` relative to its own library.
std::string generate_locator(const kernpack_format::Index& index, const std::string& file_name,
                             const std::vector<std::string>& folders);

/// The name that a label has in its enumeration.
std::string enumerator_name(std::string_view label);
/// `data_type` gives `DataType`.
std::string type_name(std::string_view name);

}  // namespace kernpack::compiler
