// A manifest's axes, conditions on them, and the `$name` substitution that they drive.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manifest/node_reader.hpp"
#include "package/resolver.hpp"

namespace kernpack::compiler {

struct AxisSpec {
  enum class Kind : std::uint8_t { integer, boolean, label };

  struct Variable {
    std::string name;
    /// One for each row.
    std::vector<std::string> values;
  };

  Text name;
  Kind kind = Kind::label;
  /// In their one spelling: decimal, `true` and `false`, or labels as written.
  std::vector<std::string> values = {};
  std::map<std::string, std::uint32_t> positions = {};
  std::vector<Variable> variables = {};
  /// For a sub-axis: the axis of rows, and for each row the values that it allows, in its own
  /// order.
  std::uint32_t parent = detail::none;
  std::vector<std::vector<std::uint32_t>> allowed = {};
};

/// A run of a string: plain text, or the name after a `$`.
struct Segment {
  std::string_view text;
  bool is_variable = false;
};

/// Nothing if a `$` is followed by no name, `{name}` or `$`.
std::optional<std::vector<Segment>> segments_of(std::string_view text);

class Axes {
 public:
  /// Reads the map under `axes`.
  void read(const Node& node, NodeReader& reader);

  [[nodiscard]] const std::vector<AxisSpec>& all() const { return axes_; }
  const AxisSpec& operator[](std::uint32_t axis) const { return axes_[axis]; }

  /// How many values each has.
  [[nodiscard]] std::vector<std::uint32_t> sizes() const;

  /// These report what is unknown, with what is valid.
  std::optional<std::uint32_t> find_axis(const Text& name, Diagnostics& diagnostics) const;
  std::optional<std::uint32_t> find_value(std::uint32_t axis, const Text& value,
                                          Diagnostics& diagnostics) const;
  /// Adds the axes that the text mentions. False after an error.
  bool mention(const Text& text, detail::AxisSet& axes, Diagnostics& diagnostics) const;

  /// What `$name` is for each value of its axis.
  struct Column {
    std::uint32_t axis;
    const std::vector<std::string>& values;
  };
  [[nodiscard]] std::optional<Column> column(std::string_view name) const;

  /// The text has passed `mention`, and `values` gives each axis that it mentions.
  [[nodiscard]] Text expand(const Text& text, const detail::Values& values) const;
  /// As "type=f32, block=128".
  [[nodiscard]] std::string describe(const detail::AxisSet& axes,
                                     const detail::Values& values) const;
  /// The product of the axes' sizes, or UINT32_MAX if it is more than that.
  [[nodiscard]] std::uint64_t combinations(const detail::AxisSet& axes) const;
  /// The position of the values among the combinations of the axes.
  [[nodiscard]] size_t offset(const detail::AxisSet& axes, const detail::Values& values) const;
  /// Steps to the next combination, the last axis fastest. After the last it gives false.
  bool advance(const detail::AxisSet& axes, detail::Values& values) const;

 private:
  struct Meaning {
    std::uint32_t axis;
    std::uint32_t variable = detail::none;
  };

  void read_rows(const Text& name, const Node& node, NodeReader& reader);
  void add_sub_axis(std::uint32_t parent, const Text& name, const std::vector<const Node*>& rows,
                    NodeReader& reader);
  /// Gives the position of each of `values`. Repeats are errors unless `repeats` allows them.
  std::vector<std::uint32_t> add_axis(const Text& name, const std::vector<Text>& values,
                                      bool labels, bool repeats, NodeReader& reader);
  void declare(const Text& name, Meaning meaning, NodeReader& reader);

  std::vector<AxisSpec> axes_;
  std::map<std::string, Meaning, std::less<>> names_;
};

}  // namespace kernpack::compiler
