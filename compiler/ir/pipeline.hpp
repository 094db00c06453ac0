// From a request to its PTX, LTO-IR and description.
#pragma once

#include "request.hpp"

namespace kernpack::ir {

// Throws Error. Writes no file but the dump.
[[nodiscard]] Result compile(const Request& request);

}  // namespace kernpack::ir
