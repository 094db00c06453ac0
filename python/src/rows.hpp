// Picks a kernel's row, and any other axis that its types depend on, from the dtypes of its arrays.
#pragma once

#include "given.hpp"

namespace kernpack::python {

/// The call's request with a value for each such axis. Throws BadArgument if no row fits.
detail::Request with_row(const detail::PackageFile& file, const detail::Request& request,
                         Capability device, std::span<const Mark> marks, const Paths& paths);

}  // namespace kernpack::python
