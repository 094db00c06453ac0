// Writes a fatbin where no toolkit may be at hand.
#pragma once

#include <string>

#include <kernpack/architecture.hpp>

namespace kernpack::compiler {

/// A fatbin of a cubin or of PTX, as fatbinary writes it without compression. Only `built_for`
/// tells that a cubin is for a family.
std::string wrap_in_fatbin(std::string code, Architecture built_for);

}  // namespace kernpack::compiler
