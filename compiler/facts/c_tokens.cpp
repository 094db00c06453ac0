#include "facts/c_tokens.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace kernpack::compiler {

using namespace detail;

std::string_view CTokens::next() {
  const auto past = [&](std::string_view end, size_t from) {
    const size_t at = rest_.find(end, from);
    return at == std::string_view::npos ? rest_.size() : at + end.size();
  };
  while (!rest_.empty()) {
    size_t skipped = static_cast<unsigned char>(rest_[0]) <= ' ' ? 1 : 0;
    if (rest_.starts_with("//")) skipped = past("\n", 2);
    if (rest_.starts_with("/*")) skipped = past("*/", 2);
    if (skipped == 0) break;
    rest_.remove_prefix(skipped);
  }
  if (rest_.empty()) return rest_;
  const char first = rest_[0];
  size_t size = rest_.starts_with("->") ? 2 : 1;
  if (first == '#' || first == '"' || first == '\'') {
    const char end = first == '#' ? '\n' : first;
    for (; size < rest_.size() && rest_[size] != end && rest_[size] != '\n'; ++size) {
      if (rest_[size] == '\\') size += rest_.substr(size).starts_with("\\\r\n") ? 2 : 1;
    }
    size = std::min(size + (first == '#' ? 0 : 1), rest_.size());
  } else if (is_word_character(first) || first == '$') {
    while (size < rest_.size() && (is_word_character(rest_[size]) || rest_[size] == '$')) ++size;
  }
  const std::string_view token = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return token;
}

std::vector<std::string_view> c_tokens_of(std::string_view text) {
  std::vector<std::string_view> all;
  CTokens tokens(text);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token[0] != '#') all.push_back(token);
  }
  return all;
}

}  // namespace kernpack::compiler
