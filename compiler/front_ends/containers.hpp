// Takes device code out of objects, static libraries and compressed fatbins.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "code/fatbin.hpp"

namespace kernpack::compiler {

/// The fatbins of relocatable device code in an object, or in every object of a static library.
/// They point into the bytes. Throws kernpack::Error if there are none.
std::vector<std::string_view> fatbins_in_objects(std::string_view bytes);

/// The entry's code, decompressed if need be.
std::string unpacked_code(const detail::FatbinEntry& entry);

}  // namespace kernpack::compiler
