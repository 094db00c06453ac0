// The functions of a header's namespace `call`.
#pragma once

#include <string>

#include "package/tables.hpp"

namespace kernpack::compiler {

/// For each kernel that has a `call`, and a signature that names its parameters. The text stands
/// after the launchers, outside every namespace.
std::string generate_calls(const detail::format::Index& index);

}  // namespace kernpack::compiler
