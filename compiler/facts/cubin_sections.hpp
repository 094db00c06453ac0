// The sections of a cubin, by name.
#pragma once

#include <map>
#include <string_view>

namespace kernpack::compiler {

/// The views point into the cubin. Sections that take no room in the file are left out.
std::map<std::string_view, std::string_view> cubin_sections(std::string_view cubin);

}  // namespace kernpack::compiler
