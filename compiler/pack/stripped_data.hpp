// The data of a package that has lost some sections and prelinks.
#pragma once

#include <functional>
#include <string>

#include "pack/index_editor.hpp"

namespace kernpack::compiler {

struct Keeping {
  std::function<bool(std::uint32_t unit, const detail::Section&)> section;
  std::function<bool(const detail::Prelink&)> prelink;
};

/// Checks all that is kept, and points the editor's index at its new place.
std::string stripped_data(const detail::PackageFile& file, const Keeping& keeps,
                          IndexEditor& editor);

}  // namespace kernpack::compiler
