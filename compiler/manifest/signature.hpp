// As much of C++'s syntax as a manifest needs: keywords, brackets, and the outline of a signature.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernpack::compiler {

/// Whether (), [], {} and, outside parentheses, <> pair up.
bool is_balanced(std::string_view code);

bool is_cpp_keyword(std::string_view word);

/// Whether the text is identifiers with `::` between.
bool is_namespace(std::string_view text);

struct Signature {
  std::string result;
  /// As they are written, each with its name if it has one.
  std::vector<std::string> parameters;
};

/// Reads `Result(Parameters)`. The types themselves are left to the compiler.
std::optional<Signature> parse_signature(std::string_view text);

/// The name in a parameter's declaration, or nothing. It is the last word, if a type comes before.
std::string_view declared_name(std::span<const std::string_view> tokens);
/// Nothing unless the signature, which may have variables, names every parameter.
std::optional<std::vector<std::string>> parameter_names(std::string_view signature);

/// Whether a parameter has a qualifier that is no part of its function's type.
bool is_restricted(std::string_view parameter);
bool is_grid_constant(std::string_view parameter);
/// Without the blanks that compilers print and people do not write.
std::string compact_type(std::string type);

/// A signature as a C++ type, where `__grid_constant__` may not stand.
std::string as_type(std::string signature);

/// Adds the `typename` and `template` that a parameter such as `Gemm<T>::Params` needs where
/// `variables` are template parameters. Names inside <> may be values, and are left alone.
std::string with_dependent_types(std::string_view signature,
                                 const std::set<std::string>& variables);

}  // namespace kernpack::compiler
