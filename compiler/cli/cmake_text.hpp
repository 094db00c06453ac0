// Text that CMake reads: arguments, variables and depfiles.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

/// One argument, in which CMake expands nothing.
std::string cmake_argument(const std::string& text);

/// Sets the variable kernpack_<name> to a list.
std::string cmake_setting(std::string_view name, const std::vector<std::string>& values);

/// A file whose path a depfile cannot carry is named through a link in `links`. CMake makes paths
/// below `build_tree` relative, and knows generated files only by its own spelling of it.
std::string depfile_text(const std::string& target, const std::set<std::string>& inputs,
                         const std::filesystem::path& links, const std::string& build_tree);

}  // namespace kernpack::compiler
