// Splits PTX into tokens.
#pragma once

#include <string_view>

#include "base/text.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {

/// Words (names, directives, numbers), strings and single marks, without whitespace and comments.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) : rest_(text) {}
  /// Empty at the end.
  std::string_view next();

 private:
  std::string_view rest_;
};

inline bool is_in_ptx_word(char c) {
  return is_word_character(c) || c == '$' || c == '%' || c == '.';
}

/// The text from its first token on. C and PTX write comments alike.
std::string_view skip_to_token(std::string_view text);

}  // namespace kernpack::inline KERNPACK_ABI::detail
