// One kernel's part of the generated header.
#pragma once

#include <cstdint>
#include <string>

#include "package/package_file.hpp"

namespace kernpack::compiler {

/// Its struct of axes, the checks of its template arguments, and its two look-up functions.
std::string generate_launcher(const detail::format::Index& index, std::uint32_t kernel);

}  // namespace kernpack::compiler
