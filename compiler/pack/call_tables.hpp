// Writes a kernel's calls into the index.
#pragma once

#include "manifest/manifest.hpp"
#include "package/tables.hpp"

namespace kernpack::compiler {

detail::format::ExpressionT table_of(const Expression& expression);

/// The table has its cases.
void add_calls(const Axes& axes, const PartSpec& spec, detail::format::KernelT& kernel);

}  // namespace kernpack::compiler
