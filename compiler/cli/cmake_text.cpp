#include "cli/cmake_text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace fs = std::filesystem;

namespace {

/// CMake rewrites a depfile for Ninja, and escapes nothing but blanks when it does.
bool survives_cmake(std::string_view path) {
  return std::ranges::all_of(path, [](char c) {
    return is_word_character(c) || static_cast<unsigned char>(c) >= 0x80 ||
           contains(" /.,+-~", std::string_view(&c, 1));
  });
}

}  // namespace

std::string cmake_argument(const std::string& text) {
  std::string fence;
  while (contains(text, ']' + fence)) fence += '=';
  return concat('[', fence, '[', text, ']', fence, ']');
}

std::string cmake_setting(std::string_view name, const std::vector<std::string>& values) {
  const auto element = [](const std::string& value) { return replace_all(value, ";", "\\;"); };
  return concat("set(kernpack_", name, ' ', cmake_argument(join(values, ";", element)), ")\n");
}

std::string depfile_text(const std::string& target, const std::set<std::string>& inputs,
                         const fs::path& links, const std::string& build_tree) {
  const std::string real_tree = fs::canonical(build_tree).string() + '/';
  fs::remove_all(links);
  std::vector<std::string> paths;
  for (const std::string& path : inputs) {
    const bool inside = path.starts_with(real_tree);
    const std::string rest = path.substr(inside ? real_tree.size() : 0);
    if (survives_cmake(rest)) {
      paths.push_back(inside ? concat(build_tree, '/', rest) : path);
    } else {
      fs::create_directories(links);
      paths.push_back(links / concat(paths.size()));
      fs::create_symlink(path, paths.back());
    }
  }
  const auto escaped = [](const std::string& path) {
    return replace_all(replace_all(replace_all(path, "$", "$$"), "#", "\\#"), " ", "\\ ");
  };
  return concat(escaped(target), ": \\\n  ", join(paths, " \\\n  ", escaped), '\n');
}

}  // namespace kernpack::compiler
