// C++ with the headers that it needs beside the toolkit's.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <kernpack/version.hpp>

namespace kernpack::inline KERNPACK_ABI::detail {

struct SourceFiles {
  std::string text;
  /// Each as the name that it is included by, and its text.
  std::vector<std::pair<std::string, std::string>> headers = {};
  /// For a slot's declarations: the part of the text that holds even without the headers.
  std::string macros = {};
};

}  // namespace kernpack::inline KERNPACK_ABI::detail
