// A kernel that a file instantiates, as C++ would name it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

struct KernelInstance {
  /// With its namespaces.
  std::string name;
  bool is_template = false;
  std::vector<std::string> arguments = {};
  /// The types of its parameters, and their names, which may be empty.
  std::vector<std::string> types = {}, parameter_names = {};
  /// The names of the template's parameters, as far as they are known.
  std::vector<std::string> argument_names = {};
  /// The variables that the host may have to reach.
  std::set<std::string> globals = {};
};

/// Nothing if C++ has no name for it, as when a lambda is among its arguments.
std::optional<KernelInstance> instance_of_symbol(std::string_view symbol);

/// Those of the template of this name in a source. Empty if there is none.
std::vector<std::string> template_parameter_names(std::string_view source, std::string_view name);

}  // namespace kernpack::compiler
