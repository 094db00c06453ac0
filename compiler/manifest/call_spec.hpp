// A kernel's `call`, as it is written.
#pragma once

#include <optional>
#include <vector>

#include "manifest/expression.hpp"

namespace kernpack::compiler {

using Expressions = std::vector<Expression>;

struct ArraySpec {
  Text name;
  Expressions shape = {}, strides = {};
  bool optional = false;
};

struct DefaultSpec {
  Text name;
  /// As Python spells it.
  std::string text;
  double real = 0;
  std::optional<std::int64_t> integer = {};
};

struct ChosenAxis {
  std::uint32_t axis = 0;
  Location at;
};

/// What a case leaves out is absent or empty.
struct CallSpec {
  Location at;
  std::vector<ArraySpec> arrays = {};
  std::vector<DefaultSpec> defaults = {};
  std::optional<std::vector<Text>> returns = {};
  std::optional<Expressions> grid = {}, block = {}, cluster = {}, shared_memory = {},
                             requirements = {};
  std::optional<std::vector<ChosenAxis>> choose = {};
  std::optional<bool> cooperative = {}, programmatic = {};

  /// It says something of what callers pass and get.
  [[nodiscard]] bool has_interface() const {
    return !arrays.empty() || !defaults.empty() || returns;
  }
  /// Those of its shapes and strides, and all the others.
  [[nodiscard]] std::vector<const Expression*> shape_expressions() const;
  [[nodiscard]] std::vector<const Expression*> launch_expressions() const;
  /// With a case's keys in place of its own. Arrays and defaults are replaced by name.
  [[nodiscard]] CallSpec overridden_by(const CallSpec& other) const;
};

/// Both add the axes that the expressions mention to `mentioned`. Inside [] YAML splits `min(a, b)`
/// at its comma, so such pieces are joined again.
Expressions read_expressions(const Node& node, std::string_view what, const Axes& axes,
                             NodeReader& reader, detail::AxisSet& mentioned);
CallSpec read_call(const Node& node, const Axes& axes, NodeReader& reader,
                   detail::AxisSet& mentioned);

}  // namespace kernpack::compiler
