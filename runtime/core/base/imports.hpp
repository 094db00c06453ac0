// Keeps a loaded library from destroying, at exit, what a running link still uses.
#pragma once

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

/// The static objects that `library` makes from now on are never destroyed. It does nothing if the
/// library's table of imports cannot be written.
void drop_later_destructors(void* library);

}  // namespace kernpack::inline KERNPACK_ABI::detail
