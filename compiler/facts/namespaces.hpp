// Finds the namespaces in which preprocessed C++ has a name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

/// Those in which the name stands outside all brackets, in order. Inline and unnamed namespaces are
/// left out of their names.
std::vector<std::string> namespaces_with(std::string_view preprocessed, std::string_view name);

}  // namespace kernpack::compiler
