// Compiles the expressions of a `call` to the steps that a package stores.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/axes.hpp"
#include "package/tables.hpp"

namespace kernpack::compiler {

struct Expression {
  struct Name {
    /// As `params.x`, or `$block`.
    std::string text;
    /// For a variable: its axis, and what it is for each value of that.
    std::uint32_t axis = detail::none;
    std::vector<std::int64_t> values = {};
  };

  Text text;
  std::vector<detail::format::Step> steps = {};
  std::vector<Name> names = {};

  /// It is one name and nothing else, and that is no variable.
  [[nodiscard]] bool is_name() const {
    return steps.size() == 1 && !names.empty() && names[0].axis == detail::none;
  }
};

/// Reports what is wrong and gives nothing. What the names mean is checked later.
std::optional<Expression> parse_expression(const Text& text, const Axes& axes,
                                           Diagnostics& diagnostics);

/// The parameter in `params.dims[2]`.
std::string_view root_of(std::string_view name);

}  // namespace kernpack::compiler
