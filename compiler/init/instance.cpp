#include "init/instance.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/symbol_names.hpp"
#include "facts/c_tokens.hpp"
#include "manifest/node_reader.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Where the bracket opens that the text's last character closes.
size_t start_of_last_brackets(std::string_view text) {
  const char opening = text.ends_with('>') ? '<' : '(';
  for (size_t at = text.rfind(opening); at != std::string_view::npos && at > 0;
       at = text.rfind(opening, at - 1)) {
    if (is_balanced(text.substr(at))) return at;
  }
  return std::string_view::npos;
}

std::vector<std::string> items_between_commas(std::string_view list) {
  return parse_signature(concat("void(", list, ")")).value_or(Signature()).parameters;
}

/// A number loses its suffix and its cast, and a function's address its parameters.
std::string plain_argument(std::string text) {
  if (text.starts_with("&(") && text.ends_with("))")) {
    const std::string function = text.substr(2, text.size() - 3);
    return '&' + function.substr(0, start_of_last_brackets(function));
  }
  for (const std::string_view cast :
       {"(char)", "(signed char)", "(unsigned char)", "(short)", "(unsigned short)"}) {
    if (text.starts_with(cast)) text.erase(0, cast.size());
  }
  const std::string number = text.substr(0, text.find_last_not_of("ul") + 1);
  return parse_integer(number) ? number : compact_type(text);
}

}  // namespace

std::optional<KernelInstance> instance_of_symbol(std::string_view symbol) {
  std::string text = replace_all(source_name(symbol), "(anonymous namespace)::", "");
  if (!plain_symbol(symbol).starts_with("_Z")) return KernelInstance{text};
  // A type that is local to a function has that function's parameters in its name.
  for (const char* nameless : {"{", ")::", "__nv_dl_", "__nv_hdl_"}) {
    if (contains(text, nameless)) return std::nullopt;
  }
  const size_t open = text.ends_with(')') ? start_of_last_brackets(text) : std::string::npos;
  if (open == std::string::npos) return std::nullopt;
  KernelInstance instance;
  for (const std::string& type :
       items_between_commas(text.substr(open + 1, text.size() - open - 2)))
    instance.types.push_back(compact_type(type));
  text.resize(open);
  instance.is_template = text.ends_with('>');
  if (instance.is_template) {
    const size_t start = start_of_last_brackets(text);
    if (start == std::string::npos) return std::nullopt;
    // A lone `void` would be read as an empty list.
    auto arguments =
        items_between_commas("int, " + text.substr(start + 1, text.size() - start - 2));
    for (size_t i = 1; i < arguments.size(); ++i)
      instance.arguments.push_back(plain_argument(arguments[i]));
    text.resize(start);
  }
  instance.name = text.substr(text.rfind(' ') + 1);
  return instance;
}

std::vector<std::string> template_parameter_names(std::string_view source, std::string_view name) {
  const std::vector<std::string_view> tokens = c_tokens_of(source);
  std::vector<std::string> names;
  for (size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] == ";" || tokens[i] == "{") names.clear();
    if (tokens[i] == name && tokens[i + 1] == "(" && !names.empty()) return names;
    if (tokens[i] != "template" || tokens[i + 1] != "<") continue;
    names.clear();
    bool in_default = false;
    int depth = 1;
    for (i += 2; i < tokens.size() && depth > 0; ++i) {
      const std::string_view token = tokens[i];
      if (depth == 1 && !in_default && (token == "," || token == ">" || token == "="))
        names.emplace_back(
            is_cpp_keyword(tokens[i - 1]) || !is_identifier(tokens[i - 1]) ? "" : tokens[i - 1]);
      if (depth == 1) in_default = token == "=" || (in_default && token != ",");
      depth += token == "<" || token == "(" ? 1 : token == ">" || token == ")" ? -1 : 0;
    }
    --i;
  }
  return {};
}

}  // namespace kernpack::compiler
