// The version of kernpack, and the namespace that keeps two versions in one process apart.
#pragma once

#include <cstddef>

#define KERNPACK_VERSION_MAJOR 0
#define KERNPACK_VERSION_MINOR 2
#define KERNPACK_VERSION_PATCH 0
#if defined(_LIBCPP_VERSION)
#define KERNPACK_ABI v0_2_libcxx
#else
#define KERNPACK_ABI v0_2
#endif

// These mark what holds a string, and what holds a container. libstdc++ has other layouts for
// those, and a caller built with one then fails to link where it would misread the runtime's.
#if defined(__GLIBCXX__) && !_GLIBCXX_USE_CXX11_ABI
#define KERNPACK_DETAIL_STRING_LAYOUT __attribute__((abi_tag("GLIBCXX_USE_CXX11_ABI_0")))
#else
#define KERNPACK_DETAIL_STRING_LAYOUT
#endif
#if defined(__GLIBCXX__) && defined(_GLIBCXX_DEBUG)
#define KERNPACK_DETAIL_CONTAINER_LAYOUT __attribute__((abi_tag("GLIBCXX_DEBUG")))
#else
#define KERNPACK_DETAIL_CONTAINER_LAYOUT KERNPACK_DETAIL_STRING_LAYOUT
#endif

namespace kernpack {
inline namespace KERNPACK_ABI {

/// Nothing in this namespace is part of the interface. Reopen it by its full name: as plain
/// `kernpack::detail`, Clang leaves the version out of its symbols.
namespace detail {}

}  // namespace KERNPACK_ABI
}  // namespace kernpack
