#include "manifest/axes.hpp"

#include <algorithm>

#include "base/settings.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = AxisSpec::Kind;

constexpr size_t max_axes = 256;

Kind kind_of(const std::vector<Text>& values) {
  const auto all = [&](const auto& parse) {
    return std::ranges::all_of(values,
                               [&](const Text& each) { return parse(each.value).has_value(); });
  };
  if (all(parse_integer)) return Kind::integer;
  return all(parse_boolean) ? Kind::boolean : Kind::label;
}

std::string spelling(Kind kind, const std::string& value) {
  if (const auto number = parse_integer(value); number && kind == Kind::integer) {
    return concat(*number);
  }
  if (const auto flag = parse_boolean(value); flag && kind == Kind::boolean) {
    return *flag ? "true" : "false";
  }
  return value;
}

}  // namespace

std::optional<std::vector<Segment>> segments_of(std::string_view text) {
  std::vector<Segment> segments;
  for (size_t dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
    const bool escaped = text.substr(dollar).starts_with("$$");
    segments.push_back({text.substr(0, dollar + (escaped ? 1 : 0))});
    text.remove_prefix(dollar + (escaped ? 2 : 1));
    if (escaped) continue;
    const size_t brace = text.starts_with('{') ? 1 : 0;
    const size_t end =
        std::find_if_not(text.begin() + brace, text.end(), is_word_character) - text.begin();
    const std::string_view name = text.substr(brace, end - brace);
    if (!is_identifier(name) || (brace == 1 && !text.substr(end).starts_with('}'))) {
      return std::nullopt;
    }
    segments.push_back({name, true});
    text.remove_prefix(end + brace);
  }
  segments.push_back({text});
  return segments;
}

void Axes::declare(const Text& name, Meaning meaning, NodeReader& reader) {
  if (!reader.identifier(name, meaning.variable == none ? "the axis" : "the variable")) return;
  if (name.value == "arch") reader.error(name.at, "'arch' is reserved for architectures");
  const auto [earlier, added] = names_.emplace(name.value, meaning);
  if (added) return;
  reader.error(name.at, concat("'", name.value, "' already belongs to the axis '",
                               axes_[earlier->second.axis].name.value, "'"));
}

std::vector<std::uint32_t> Axes::add_axis(const Text& name, const std::vector<Text>& values,
                                          bool labels, bool repeats, NodeReader& reader) {
  if (axes_.size() == max_axes) {
    reader.diagnostics().fail(name.at, "the manifest is past the limit of 256 axes");
  }
  AxisSpec& axis = axes_.emplace_back(AxisSpec{name, labels ? Kind::label : kind_of(values)});
  declare(name, {static_cast<std::uint32_t>(axes_.size() - 1)}, reader);
  std::vector<std::uint32_t> positions;
  for (const Text& value : values) {
    if (axis.kind == Kind::label && !std::ranges::all_of(value.value, is_word_character)) {
      reader.error(value.at,
                   concat("'", value.value, "' is no integer, boolean or identifier. Other text ",
                          "goes in a variable of a row, as in `f32: {T: float}`"));
    }
    const std::string spelled = spelling(axis.kind, value.value);
    const auto [entry, added] = axis.positions.emplace(spelled, axis.values.size());
    if (added) axis.values.push_back(spelled);
    if (!added && !repeats) {
      reader.error(value.at, concat("axis '", name.value, "' has the value '", spelled, "' twice"));
    }
    positions.push_back(entry->second);
  }
  return positions;
}

void Axes::add_sub_axis(std::uint32_t parent, const Text& name,
                        const std::vector<const Node*>& rows, NodeReader& reader) {
  std::vector<Text> values;
  std::vector<size_t> row_of;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (NodeReader::items(*rows[row]).empty()) {
      reader.error(rows[row]->at, concat("the sub-axis '", name.value, "' has no values here"));
    }
    for (const Text& value : reader.texts(*rows[row], concat('`', name.value, '`'))) {
      values.push_back(value);
      row_of.push_back(row);
    }
  }
  const auto positions = add_axis(name, values, false, true, reader);
  axes_.back().parent = parent;
  axes_.back().allowed.resize(rows.size());
  std::set<std::pair<size_t, std::uint32_t>> seen;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (seen.emplace(row_of[i], positions[i]).second)
      axes_.back().allowed[row_of[i]].push_back(positions[i]);
  }
}

void Axes::read_rows(const Text& name, const Node& node, NodeReader& reader) {
  std::vector<Text> labels;
  std::vector<Text> variables;
  std::map<std::string, std::vector<const Node*>> columns;
  for (const Node::Entry& row : node.entries) {
    labels.push_back(row.key);
    bool split_text = false;
    for (const Node::Entry& cell : reader.entries(*row.value, "a row")) {
      if (split_text && cell.value->kind == Node::Kind::empty) continue;
      split_text = !is_balanced(cell.value->text);
      if (!columns.contains(cell.key.value)) variables.push_back(cell.key);
      columns[cell.key.value].push_back(cell.value.get());
    }
  }
  const auto axis = static_cast<std::uint32_t>(axes_.size());
  add_axis(name, labels, true, false, reader);
  for (const Text& variable : variables) {
    const std::vector<const Node*>& column = columns[variable.value];
    for (const Node::Entry& row : node.entries) {
      if (column.size() == labels.size() || row.value->find(variable.value) != nullptr) continue;
      reader.error(row.key.at, concat("row '", row.key.value, "' lacks the variable '",
                                      variable.value, "', which another row has"));
    }
    if (std::ranges::any_of(column,
                            [](const Node* cell) { return cell->kind == Node::Kind::list; })) {
      add_sub_axis(axis, variable, column, reader);
      continue;
    }
    std::vector<Text> texts;
    texts.reserve(column.size());
    for (const Node* cell : column) {
      texts.push_back(reader.code(*cell, concat('`', variable.value, '`')).value_or(Text{}));
    }
    AxisSpec::Variable spec{variable.value, {}};
    const Kind kind = kind_of(texts) == Kind::boolean ? Kind::boolean : Kind::label;
    for (const Text& text : texts) spec.values.push_back(spelling(kind, text.value));
    spec.values.resize(labels.size());
    declare(variable, {axis, static_cast<std::uint32_t>(axes_[axis].variables.size())}, reader);
    axes_[axis].variables.push_back(std::move(spec));
  }
}

void Axes::read(const Node& node, NodeReader& reader) {
  for (const auto& [name, value] : reader.entries(node, "`axes`")) {
    const std::string what = concat("axis '", name.value, "'");
    if (value->kind != Node::Kind::scalar && value->items.empty() && value->entries.empty()) {
      reader.error(name.at, what + " has no values");
      add_axis(name, {}, true, false, reader);
    } else if (value->kind == Node::Kind::map) {
      read_rows(name, *value, reader);
    } else {
      add_axis(name, reader.texts(*value, "a value of " + what), false, false, reader);
    }
  }
}

std::optional<std::uint32_t> Axes::find_axis(const Text& name, Diagnostics& diagnostics) const {
  const auto found = names_.find(name.value);
  if (found != names_.end() && found->second.variable == none) return found->second.axis;
  if (found != names_.end()) {
    diagnostics.error(name.at, concat("'", name.value, "' is a variable; name its axis '",
                                      axes_[found->second.axis].name.value, "' and a row's label"));
    return std::nullopt;
  }
  std::vector<std::string> names;
  names.reserve(axes_.size());
  for (const AxisSpec& axis : axes_) names.push_back(axis.name.value);
  diagnostics.error(name.at, unknown_name("axis", name.value, "", names));
  return std::nullopt;
}

std::optional<std::uint32_t> Axes::find_value(std::uint32_t axis, const Text& value,
                                              Diagnostics& diagnostics) const {
  const AxisSpec& spec = axes_[axis];
  const auto found = spec.positions.find(spelling(spec.kind, value.value));
  if (found != spec.positions.end()) return found->second;
  const char* const advice =
      contains(value.value, "$")
          ? ". A variable cannot stand for a value; give each row its own item, or its own case"
          : "";
  diagnostics.error(
      value.at,
      unknown_name("value", value.value, concat("for axis '", spec.name.value, "'"), spec.values) +
          advice);
  return std::nullopt;
}

bool Axes::mention(const Text& text, AxisSet& axes, Diagnostics& diagnostics) const {
  const auto segments = segments_of(text.value);
  if (!segments) {
    diagnostics.error(text.at,
                      "a `$` must be followed by a name or by {name}; write $$ for a dollar");
    return false;
  }
  bool known = true;
  for (const Segment& segment : *segments) {
    if (!segment.is_variable) continue;
    if (const auto found = names_.find(segment.text); found != names_.end()) {
      axes.insert(found->second.axis);
      continue;
    }
    std::vector<std::string> names;
    std::string advice;
    for (const auto& [name, meaning] : names_) {
      names.push_back(name);
      if (segment.text.starts_with(name + '_'))
        advice = concat(". To end a name, write ${", name, '}');
    }
    diagnostics.error(text.at, unknown_name("variable", segment.text, "", names) + advice);
    known = false;
  }
  return known;
}

std::optional<Axes::Column> Axes::column(std::string_view name) const {
  const auto found = names_.find(name);
  if (found == names_.end()) return std::nullopt;
  const auto [axis, variable] = found->second;
  return Column{axis,
                variable == none ? axes_[axis].values : axes_[axis].variables[variable].values};
}

Text Axes::expand(const Text& text, const Values& values) const {
  if (!contains(text.value, "$")) return text;
  Text expanded{"", text.at};
  const auto segments = segments_of(text.value);
  for (const Segment& segment : *segments) {
    if (!segment.is_variable) {
      expanded.value += segment.text;
      continue;
    }
    const Column variable = *column(segment.text);
    expanded.value += variable.values[values[variable.axis]];
    if (expanded.value.size() > 1U << 16U) throw std::length_error("a string expands past 64 KiB");
  }
  return expanded;
}

std::string Axes::describe(const AxisSet& axes, const Values& values) const {
  return join(axes, ", ", [&](std::uint32_t axis) {
    return concat(axes_[axis].name.value, '=', axes_[axis].values[values[axis]]);
  });
}

std::vector<std::uint32_t> Axes::sizes() const {
  std::vector<std::uint32_t> sizes;
  sizes.reserve(axes_.size());
  for (const AxisSpec& axis : axes_) sizes.push_back(axis.values.size());
  return sizes;
}

std::uint64_t Axes::combinations(const AxisSet& axes) const {
  std::uint64_t product = 1;
  for (const std::uint32_t axis : axes) {
    product = std::min<std::uint64_t>(product * axes_[axis].values.size(), UINT32_MAX);
  }
  return product;
}

size_t Axes::offset(const AxisSet& axes, const Values& values) const {
  size_t offset = 0;
  for (const std::uint32_t axis : axes) offset = offset * axes_[axis].values.size() + values[axis];
  return offset;
}

bool Axes::advance(const AxisSet& axes, Values& values) const {
  // NOLINTNEXTLINE(modernize-loop-convert): older clangs cannot compile libstdc++'s views
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (++values[*axis] < axes_[*axis].values.size()) return true;
    values[*axis] = 0;
  }
  return false;
}

}  // namespace kernpack::compiler
