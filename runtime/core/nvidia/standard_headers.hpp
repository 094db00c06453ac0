// NVRTC has no standard library. These give what device code commonly takes from it.
#pragma once

#include <string_view>

#include "code/source_files.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Adds each such header, unless the files have one of its name. Prepares the text for libcu++ if
/// they may use that.
SourceFiles with_standard_headers(SourceFiles files);

/// Whether the name is an integer type of those headers, or of NVRTC's own.
bool is_standard_integer(std::string_view name);

}  // namespace kernpack::inline KERNPACK_ABI::detail
