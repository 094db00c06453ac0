// The names that people know symbols by.
#pragma once

#include <string>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// A symbol as C++ spells it, without what nvcc adds to one with internal linkage.
std::string source_name(std::string_view symbol);

}  // namespace kernpack::inline KERNPACK_ABI::detail
