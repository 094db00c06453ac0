// zstd's decoder. The build makes one object of it and of this function, and hides zstd's symbols,
// so that a program needs no zstd and may have its own.
#pragma once

#include <span>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// Whether `frame` is one zstd frame, without a checksum, that fills `into`.
bool decompress(std::string_view frame, std::span<char> into);

}  // namespace kernpack::inline KERNPACK_ABI::detail
