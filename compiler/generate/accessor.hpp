// The source that gives a generated header its package.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// The source that embeds the package file at `path`, whose bytes have the checksum `checksum`.
std::string generate_embedding(const detail::format::Index& index, const std::string& path,
                               std::uint64_t checksum);

/// The source that finds the package at run time, in `folders` relative to its own library.
std::string generate_locator(const detail::format::Index& index, const std::string& file_name,
                             const std::vector<std::string>& folders);

}  // namespace kernpack::compiler
