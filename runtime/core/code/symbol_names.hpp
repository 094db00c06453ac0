// The names that people know symbols by.
#pragma once

#include <string>
#include <string_view>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// The symbol that something `static` has without -rdc. With it, nvcc adds a prefix.
std::string_view plain_symbol(std::string_view symbol);

/// Gives a kernel of a cubin, of PTX or of a fatbin of PTX its plain symbol, which profilers can
/// demangle, unless that is taken. Gives the symbol that the kernel then has.
std::string restore_kernel_name(std::string& code, std::string_view symbol);

/// A symbol as C++ spells it, without what nvcc adds to one with internal linkage.
std::string source_name(std::string_view symbol);

}  // namespace kernpack::inline KERNPACK_ABI::detail
