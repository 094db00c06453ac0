// How nvcc reads its command line: words, flags and their values, and lists.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

struct Flag {
  /// Its short name without the dash, as "I" for --include-path. Empty for a word that is no flag.
  std::string name;
  std::optional<std::string> value;
  /// As one word that nvcc reads the same way.
  std::string word;
  /// The given word that it begins at, or that names the file which holds it.
  size_t position = 0;
};

/// Gives the text of an --options-file that the word at `position` leads to.
using OptionsFiles = std::function<std::string(const std::string& name, size_t position)>;

/// Options files are replaced by what they hold. One that is nested too deeply stays a flag.
std::vector<Flag> parse_flags(const std::vector<std::string>& words, const OptionsFiles& files);

/// Splits a value at the commas that are neither quoted nor escaped. Quotes stay.
std::vector<std::string> list_items(std::string_view value);
/// The same for a list of paths, in which a backslash is a character like any other.
std::vector<std::string> list_paths(std::string_view value);

/// The words of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS. Quotes group them, and stay.
std::vector<std::string> environment_words(std::string_view text);
/// The words that a shell would make of CMake's flags.
std::vector<std::string> shell_words(std::string_view text);

}  // namespace kernpack::compiler
