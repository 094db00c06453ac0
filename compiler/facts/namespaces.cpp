#include "facts/namespaces.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

std::vector<std::string> namespaces_with(std::string_view preprocessed, std::string_view name) {
  const std::vector<std::string_view> tokens = c_tokens_of(preprocessed);
  std::vector<std::string> found;
  // For each open bracket the full name of its namespace, if it is that of one.
  std::vector<std::optional<std::string>> open = {""};
  std::optional<std::string> opening;
  bool is_inline = false;
  for (size_t i = 0; i < tokens.size() && !open.empty(); ++i) {
    const std::string_view token = tokens[i];
    const std::string_view before = i > 0 ? tokens[i - 1] : "";
    const std::optional<std::string> scope = open.back();
    if (token == "{" || token == "(") {
      const bool is_linkage = token == "{" && before.starts_with('"');
      open.push_back(is_linkage ? scope : token == "{" ? std::exchange(opening, {}) : std::nullopt);
    } else if (token == "}" || token == ")") {
      open.pop_back();
    } else if (token == ";") {
      opening.reset();
    } else if (token == "namespace" && before != "using") {
      opening = scope;
      is_inline = before == "inline";
    } else if (scope) {
      const std::string& place = opening ? *opening : *scope;
      const bool is_declared = token == name && (before != ":" || opening);
      if (is_declared && !place.empty() && std::ranges::count(found, place) == 0)
        found.push_back(place);
      if (opening && !is_inline && is_identifier(token) && token != "__attribute__")
        *opening += concat(opening->empty() ? "" : "::", token);
    }
  }
  return found;
}

}  // namespace kernpack::compiler
