// The version of kernpack, and the namespace that keeps two versions in one process apart.
#pragma once

#define KERNPACK_VERSION_MAJOR 0
#define KERNPACK_VERSION_MINOR 1
#define KERNPACK_VERSION_PATCH 0
#define KERNPACK_ABI v0_1

namespace kernpack {
inline namespace KERNPACK_ABI {

/// Nothing in this namespace is part of the interface. Reopen it by its full name: as plain
/// `kernpack::detail`, Clang leaves the version out of its symbols.
namespace detail {}

}  // namespace KERNPACK_ABI
}  // namespace kernpack
