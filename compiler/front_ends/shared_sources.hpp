// A file that is both a kernel's source and its slot's is compiled twice, and so defines everything
// twice in one link. The slot's copies are made weak, as if they were inline.
#pragma once

#include <string>

#include "step/compiled.hpp"

namespace kernpack::compiler {

/// C++ that does that when it stands before the sources. Empty if `code`, which was compiled
/// without it, defines nothing that could clash. A kernel in a slot's unit shows that a file is
/// shared, even if another file only includes it.
std::string weakening_for(const UnitSpec& unit, const Compiled& code);

}  // namespace kernpack::compiler
