#include "facts/c_tokens.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/ptx_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

std::string_view CTokens::next() {
  rest_ = skip_to_token(rest_);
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
