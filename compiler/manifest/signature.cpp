#include "manifest/signature.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

constexpr std::string_view grid_constant = "__grid_constant__";

/// Follows the nesting of code, one token at a time.
class Brackets {
 public:
  /// Takes the token at the start of `rest`, and gives its length.
  size_t take(std::string_view rest) {
    for (const std::string_view sign : {"<<", "<=", "->"}) {
      if (rest.starts_with(sign)) return 2;
    }
    const char c = rest[0];
    if (c == '(' || c == '[' || c == '{' || c == '<') open_ += c;
    if (c == '>' && open_.ends_with('<')) {
      open_.pop_back();
    } else if (c == '>' && open_.empty()) {
      broken_ = true;
    }
    if (c == ')' || c == ']' || c == '}') {
      // Inside brackets a '<' may have been a comparison.
      while (open_.ends_with('<')) open_.pop_back();
      broken_ |= !open_.ends_with(c == ')' ? '(' : static_cast<char>(c - 2));
      if (!open_.empty()) open_.pop_back();
    }
    return 1;
  }

  [[nodiscard]] size_t depth() const { return open_.size(); }
  [[nodiscard]] bool balanced() const { return !broken_ && open_.empty(); }

 private:
  std::string open_;
  bool broken_ = false;
};

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

}  // namespace

bool is_balanced(std::string_view code) {
  Brackets brackets;
  while (!code.empty()) code.remove_prefix(brackets.take(code));
  return brackets.balanced();
}

bool is_cpp_keyword(std::string_view word) {
  constexpr std::string_view keywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t"
      " char16_t char32_t class compl concept const consteval constexpr constinit const_cast"
      " continue co_await co_return co_yield decltype default delete do double dynamic_cast else"
      " enum explicit export extern false float for friend goto if inline int long mutable"
      " namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
      " register reinterpret_cast requires return short signed sizeof static static_assert"
      " static_cast struct switch template this thread_local throw true try typedef typeid typename"
      " union unsigned using virtual void volatile wchar_t while xor xor_eq ";
  return contains(keywords, concat(' ', word, ' '));
}

bool is_namespace(std::string_view text) {
  const auto words = split(text, ':');
  const auto is_name = [](std::string_view word) {
    return is_identifier(word) && !is_cpp_keyword(word);
  };
  return !words.empty() && join(words, "::") == text && std::ranges::all_of(words, is_name);
}

std::optional<Signature> parse_signature(std::string_view text) {
  text = trim(text);
  if (!text.ends_with(')') || !is_balanced(text) || contains(text, "...")) {
    return std::nullopt;
  }
  // The parameters are in the last parentheses that open at the top level.
  size_t open = 0;
  std::vector<size_t> commas;
  Brackets brackets;
  for (size_t at = 0; at < text.size(); at += brackets.take(text.substr(at))) {
    if (brackets.depth() == 0 && text[at] == '(') {
      open = at;
      commas.clear();
    }
    if (brackets.depth() == 1 && text[at] == ',') commas.push_back(at);
  }
  const std::string_view result = trim(text.substr(0, open));
  const std::string_view list = trim(text.substr(open + 1, text.size() - open - 2));
  if (result.empty() || list.starts_with(',') || list.ends_with(',')) return std::nullopt;
  Signature signature{std::string(result), {}};
  if (!list.empty() && list != "void") commas.push_back(text.size() - 1);
  for (const size_t end : commas) {
    signature.parameters.emplace_back(trim(text.substr(open + 1, end - open - 1)));
    open = end;
  }
  return signature;
}

std::string_view declared_name(std::span<const std::string_view> tokens) {
  std::string_view name;
  bool has_type = false;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string_view token = tokens[i];
    depth += token == "<" || token == "[" ? 1 : token == ">" || token == "]" ? -1 : 0;
    // What follows is the list of a function that it points to.
    if (depth == 0 && token == ")" && has_type) break;
    const bool qualifies =
        contains(" const volatile struct class union enum typename ", concat(' ', token, ' ')) ||
        (token.starts_with("__") && token.ends_with("__"));
    if (depth != 0 || !is_identifier(token) || qualifies) continue;
    const bool in_scope = (i > 0 && tokens[i - 1] == ":");
    if (has_type && !in_scope && !is_cpp_keyword(token) && !token.starts_with("__")) name = token;
    has_type = true;
  }
  return name;
}

std::optional<std::vector<std::string>> parameter_names(std::string_view signature) {
  const auto parsed = parse_signature(signature);
  if (!parsed) return std::nullopt;
  std::vector<std::string> names;
  for (const std::string& each : parsed->parameters) {
    // A variable stands for a type, or a part of one.
    std::string plain = each;
    std::erase_if(plain, [](char c) { return c == '$' || c == '{' || c == '}'; });
    if (names.emplace_back(declared_name(c_tokens_of(plain))).empty()) return std::nullopt;
  }
  return names;
}

bool is_restricted(std::string_view parameter) {
  const size_t type_end = parameter.find_last_of("*>");
  return !parameter.ends_with(')') && contains(parameter.substr(type_end + 1), "__restrict");
}

bool is_grid_constant(std::string_view parameter) { return contains(parameter, grid_constant); }

std::string compact_type(std::string type) {
  for (const std::string_view mark : {" *", " &", " (", " >", " ,"})
    type = replace_all(std::move(type), mark, mark.substr(1));
  return type;
}

std::string as_type(std::string signature) {
  return replace_all(std::move(signature), grid_constant, "");
}

std::string with_dependent_types(std::string_view signature,
                                 const std::set<std::string>& variables) {
  std::string text;
  Brackets brackets;
  // Of the qualified name that is being read.
  size_t start = 0;
  bool dependent = false;
  for (std::string_view rest = signature; !rest.empty();) {
    const bool in_list = brackets.depth() == 1;
    const bool scope = rest.starts_with("::");
    std::string_view token = scope ? rest.substr(0, 2) : leading_word(rest);
    if (token.empty()) token = rest.substr(0, brackets.take(rest));
    rest.remove_prefix(token.size());
    const bool continues =
        scope ? text.ends_with('>') || (!text.empty() && is_word_character(text.back()))
              : text.ends_with("::") || text.ends_with("::template ");
    if (in_list && !continues && (scope || is_word_character(token[0]))) {
      start = text.size();
      dependent = false;
    }
    dependent |= variables.contains(std::string(token));
    text += token;
    const std::string_view member = leading_word(rest);
    if (!in_list || !scope || !dependent || member.empty()) continue;
    if (!trim(std::string_view(text).substr(0, start)).ends_with("typename")) {
      text.insert(start, "typename ");
      start += std::string_view("typename ").size();
    }
    if (rest.substr(member.size()).starts_with('<')) text += "template ";
  }
  return text;
}

}  // namespace kernpack::compiler
