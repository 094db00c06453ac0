// How a manifest's names and text are spelled in generated C++.
#pragma once

#include <string>
#include <string_view>

#include "manifest/manifest.hpp"

namespace kernpack::compiler {

/// With octal escapes, which C++ and the assembler both read.
std::string string_literal(std::string_view text);

/// The name that a label has in its enumeration.
std::string enumerator_name(std::string_view label);
/// `data_type` gives `DataType`.
std::string type_name(std::string_view name);

/// Reports names that would clash in the generated header.
void check_header_names(const Manifest& manifest, Diagnostics& diagnostics);

}  // namespace kernpack::compiler
