// The languages of sources, and what planning must know of each. front_ends/ compiles them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kernpack::compiler {

enum class Language { cuda, ir, python, ready_made };

struct LanguageTraits {
  Language language;
  /// For messages.
  std::string_view name;
  /// Separated by spaces: those that messages name, and the rest.
  std::string_view extensions;
  std::string_view rarer_extensions = {};
  /// It is compiled for one `signature` at a time, and so needs one.
  bool typed_by_signature = false;
  /// The options change its code.
  bool compiled = true;
};

/// By the file's extension. A header without one is C++.
std::optional<Language> language_of(std::string_view path);
/// Null for a file of no known language.
const LanguageTraits* traits_of(std::string_view path);

/// Those of one language or of all, as ".ll or .bc".
std::string list_extensions(std::optional<Language> language = {});

}  // namespace kernpack::compiler
