// Puts together a variant of a module.
#pragma once

#include "step/unit_code.hpp"

namespace kernpack::compiler {

/// A file of `link` is built like a module without kernels.
BuiltVariant build_kernel_variant(const UnitCode& code, const VariantSpec& spec,
                                  const CppSymbols& symbols, SectionBuilder& section);

}  // namespace kernpack::compiler
