// As much of C++'s syntax as a manifest needs: keywords, brackets, and the outline of a signature.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace kernpack::compiler {

/// Whether (), [], {} and, outside parentheses, <> pair up.
bool is_balanced(std::string_view code);

bool is_cpp_keyword(std::string_view word);

struct Signature {
  std::string result;
  size_t parameters = 0;
};

/// Reads `Result(Parameters)`. The types themselves are left to the compiler.
std::optional<Signature> parse_signature(std::string_view text);

/// Adds the `typename` and `template` that a parameter such as `Gemm<T>::Params` needs where
/// `variables` are template parameters. Names inside <> may be values, and are left alone.
std::string with_dependent_types(std::string_view signature,
                                 const std::set<std::string>& variables);

}  // namespace kernpack::compiler
