// Splits C and C++ into tokens.
#pragma once

#include <string_view>
#include <vector>

namespace kernpack::compiler {

/// Words, numbers, string literals, `->` and single marks. A directive is one token, from its `#`
/// to the end of its line.
class CTokens {
 public:
  explicit CTokens(std::string_view text) : rest_(text) {}
  /// Empty at the end.
  std::string_view next();

 private:
  std::string_view rest_;
};

/// All the tokens but directives.
std::vector<std::string_view> c_tokens_of(std::string_view text);

}  // namespace kernpack::compiler
