// Writes a kernel's calls into the index.
#pragma once

#include "manifest/manifest.hpp"
#include "package/tables.hpp"

namespace kernpack::compiler {

/// The table has its cases.
void add_calls(const Axes& axes, const PartSpec& spec, detail::format::KernelT& kernel);

}  // namespace kernpack::compiler
