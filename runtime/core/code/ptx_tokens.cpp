#include "code/ptx_tokens.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

size_t size_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

}  // namespace

std::string_view skip_to_token(std::string_view text) {
  while (!text.empty()) {
    size_t skipped = static_cast<unsigned char>(text[0]) <= ' ' ? 1 : 0;
    if (text.starts_with("//")) skipped = size_through(text, "\n", 2);
    if (text.starts_with("/*")) skipped = size_through(text, "*/", 2);
    if (skipped == 0) break;
    text.remove_prefix(skipped);
  }
  return text;
}

std::string_view PtxTokens::next() {
  rest_ = skip_to_token(rest_);
  if (rest_.empty()) return rest_;
  size_t size = rest_[0] == '"' ? size_through(rest_, "\"", 1) : 1;
  if (is_in_ptx_word(rest_[0])) {
    // A directive ends at the next dot, while an instruction keeps its suffixes.
    const bool directive = rest_[0] == '.';
    while (size < rest_.size() && is_in_ptx_word(rest_[size]) && (!directive || rest_[size] != '.'))
      ++size;
  }
  const std::string_view token = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return token;
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
