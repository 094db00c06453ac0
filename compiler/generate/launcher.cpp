#include "generate/launcher.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generate/names.hpp"
#include "manifest/axes.hpp"
#include "manifest/signature.hpp"
#include "package/request.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using format::AxisKind;

std::string value_type(const format::Axis& axis) {
  if (axis.kind() == AxisKind::label) return type_name(view(axis.name()));
  return axis.kind() == AxisKind::boolean ? "bool" : "long long";
}

std::string value_literal(const format::Axis& axis, std::uint32_t position) {
  const std::string_view value = view(at(axis.values(), position));
  if (axis.kind() != AxisKind::label) return std::string(value);
  return concat(value_type(axis), "::", enumerator_name(value));
}

/// A template parameter of a launcher.
struct Parameter {
  std::string name;
  std::uint32_t axis = 0;
  /// "class", or the type of a value.
  std::string kind;
  /// The argument that each value of the axis stands for.
  std::vector<std::string> arguments;
  std::vector<std::string> texts;
  /// The signature joins it to other text, as in `uint${bits}_t`, so it cannot be substituted.
  bool pasted = false;
};

class LauncherWriter {
 public:
  LauncherWriter(const format::Index& index, std::uint32_t position)
      : index_(index),
        position_(position),
        kernel_(*index.kernels()->Get(position)),
        name_(view(kernel_.name())),
        scope_(index),
        title_(concat(scope_.name, "::", name_)),
        axes_type_(type_name(name_) + "Axes"),
        segments_(segments_of(view(kernel_.signature())).value_or(std::vector<Segment>())) {
    for (const std::uint32_t axis : *kernel_.axes()) add_parameters(axis);
  }

  std::string write() {
    std::string text = concat("\nnamespace ", scope_.internals, " {\n\n", traits(),
                              "}  // namespace ", scope_.internals, "\n\n");
    text += concat("/// The axes of ", name_, " that are chosen at run time.\n",
                   has_label_field() ? head() : "", "struct ", axes_type_, " {\n");
    for (const std::uint32_t axis : *kernel_.axes()) text += field(axis);
    text += "};\n";
    return text + launcher(false) + launcher(true);
  }

 private:
  [[nodiscard]] const format::Axis& axis_at(std::uint32_t axis) const {
    return *at(index_.axes(), axis);
  }

  /// Nothing if the signature does not mention the name.
  [[nodiscard]] std::optional<bool> is_pasted(std::string_view name) const {
    std::optional<bool> pasted;
    for (size_t i = 1; i + 1 < segments_.size(); ++i) {
      if (!segments_[i].is_variable || segments_[i].text != name) continue;
      const std::string_view before = segments_[i - 1].text;
      const std::string_view after = segments_[i + 1].text;
      pasted = pasted.value_or(false) || before.empty() || after.empty() ||
               before.ends_with("::") || is_word_character(before.back()) ||
               is_word_character(after[0]);
    }
    return pasted;
  }

  void add_parameters(std::uint32_t position) {
    const format::Axis& axis = axis_at(position);
    std::vector<std::string> literals;
    literals.reserve(axis.values()->size());
    for (std::uint32_t i = 0; i < axis.values()->size(); ++i)
      literals.push_back(value_literal(axis, i));
    const auto add = [&](std::string_view name, const std::vector<std::string>& texts) {
      const auto pasted = is_pasted(name);
      if (!pasted) return;
      const auto all = [&](auto test) { return std::ranges::all_of(texts, test); };
      Parameter parameter{std::string(name), position, "class", texts, texts, *pasted};
      if (all([](const auto& text) { return text == "true" || text == "false"; })) {
        parameter.kind = "bool";
      } else if (all([](const auto& text) { return parse_integer(text).has_value(); })) {
        parameter.kind = "long long";
      } else if (*pasted) {
        parameter.kind = value_type(axis);
        parameter.arguments = literals;
      }
      if (parameter.arguments.size() != literals.size() || texts.size() != literals.size())
        throw_inconsistent();
      parameters_.push_back(std::move(parameter));
    };
    add(view(axis.name()), strings_of(axis.values()));
    for (const format::Variable* variable : *axis.variables()) {
      add(view(variable->name()), strings_of(variable->values()));
    }
  }

  [[nodiscard]] bool is_templated(std::uint32_t axis) const {
    return std::ranges::find(parameters_, axis, &Parameter::axis) != parameters_.end();
  }

  /// Whether two rows have the same template arguments, and need a label to tell them apart.
  [[nodiscard]] bool is_ambiguous(std::uint32_t axis) const {
    std::set<std::string> rows;
    for (std::uint32_t row = 0; row < axis_at(axis).values()->size(); ++row)
      rows.insert(fits(axis, row));
    return is_templated(axis) && rows.size() < axis_at(axis).values()->size();
  }

  [[nodiscard]] bool has_label_field() const {
    return std::any_of(kernel_.axes()->begin(), kernel_.axes()->end(),
                       [&](std::uint32_t axis) { return is_ambiguous(axis); });
  }

  /// A parameter named as its axis would clash with that axis's field.
  [[nodiscard]] std::string spelled(const Parameter& parameter) const {
    return parameter.name == view(axis_at(parameter.axis).name()) ? parameter.name + '_'
                                                                  : parameter.name;
  }

  [[nodiscard]] std::string head() const {
    if (parameters_.empty()) return {};
    const auto declare = [&](const Parameter& each) {
      return concat(each.kind, ' ', spelled(each));
    };
    return concat("template <", join(parameters_, ", ", declare), ">\n");
  }

  [[nodiscard]] std::string arguments() const {
    if (parameters_.empty()) return {};
    return concat(
        '<', join(parameters_, ", ", [&](const Parameter& each) { return spelled(each); }), '>');
  }

  [[nodiscard]] std::string traits_name() const {
    return concat(scope_.internals, "::", type_name(name_), "Traits", arguments());
  }

  [[nodiscard]] std::string fits(std::uint32_t axis, std::uint32_t row) const {
    std::vector<std::string> tests;
    for (const Parameter& each : parameters_) {
      if (each.axis != axis) continue;
      tests.push_back(each.kind == "class"
                          ? concat("std::is_same_v<", spelled(each), ", ", each.arguments[row], '>')
                          : concat(spelled(each), " == ", each.arguments[row]));
    }
    return join(tests, " && ");
  }

  [[nodiscard]] const format::Setting* default_of(std::uint32_t axis) const {
    for (const format::Setting* setting : *kernel_.defaults()) {
      if (setting->axis() == axis) return setting;
    }
    return nullptr;
  }

  /// The signature for given rows of the axes that have pasted parameters.
  [[nodiscard]] std::string signature_for(
      const std::map<std::uint32_t, std::uint32_t>& rows) const {
    std::set<std::string> variables;
    for (const Parameter& each : parameters_) {
      if (!rows.contains(each.axis)) variables.insert(spelled(each));
    }
    const std::string text = join(segments_, "", [&](const Segment& segment) {
      const auto parameter = std::ranges::find(parameters_, segment.text, &Parameter::name);
      if (!segment.is_variable || parameter == parameters_.end()) return std::string(segment.text);
      // A pointer type is substituted as text, as the device code has it: `const $P` differs from
      // `const P` for P = int*.
      const auto row = rows.find(parameter->axis);
      return row != rows.end() ? parameter->texts[row->second] : spelled(*parameter);
    });
    return with_dependent_types(as_type(text), variables);
  }

  [[nodiscard]] std::string signature() const {
    std::vector<std::map<std::uint32_t, std::uint32_t>> combinations(1);
    std::string choice = "0";
    for (const Parameter& each : parameters_) {
      const bool compound =
          std::ranges::any_of(each.texts, [](const auto& text) { return text.ends_with('*'); });
      if ((!each.pasted && !compound) || combinations[0].contains(each.axis)) continue;
      if (combinations.size() * each.texts.size() > 100'000) throw_inconsistent();
      decltype(combinations) longer;
      for (auto rows : combinations) {
        for (std::uint32_t row = 0; row < each.texts.size(); ++row) {
          rows[each.axis] = row;
          longer.push_back(rows);
        }
      }
      combinations = std::move(longer);
      choice = concat('(', choice, ") * ", each.texts.size(), " + ", rows_name(each.axis),
                      "::first() % ", each.texts.size());
    }
    if (combinations[0].empty()) return signature_for({});
    const auto one = [&](const auto& rows) { return signature_for(rows); };
    return concat("std::remove_pointer_t<kernpack::detail::Pick<\n      ", choice, ",\n      ",
                  join(combinations, ",\n      ", one), ">>");
  }

  [[nodiscard]] std::string rows_name(std::uint32_t axis) const {
    return type_name(view(axis_at(axis).name())) + "Rows";
  }

  [[nodiscard]] std::string message_name(std::uint32_t axis) const {
    return concat(type_name(name_), "Needs", type_name(view(axis_at(axis).name())));
  }

  [[nodiscard]] std::string rows_check(std::uint32_t position) const {
    const format::Axis& axis = axis_at(position);
    std::vector<std::string> tests;
    std::vector<std::string> valid;
    for (std::uint32_t row = 0; row < axis.values()->size(); ++row) {
      tests.push_back(concat('(', fits(position, row), ')'));
      std::vector<std::string> settings;
      for (const Parameter& each : parameters_) {
        if (each.axis == position)
          settings.push_back(concat(each.name, " = ", each.arguments[row]));
      }
      valid.push_back(join(settings));
    }
    const std::string rows = rows_name(position);
    const std::string start = concat(title_, ": the template arguments ");
    std::string text = concat("  using ", rows, " = kernpack::detail::Rows<\n      ",
                              join(tests, ",\n      "), ">;\n");
    text += concat("  static_assert(", rows, "::count > 0,\n                ",
                   string_literal(concat(start, "are not on axis '", view(axis.name()),
                                         "', which has ", join(valid, "; "))),
                   ");\n");
    if (is_ambiguous(position)) return text;
    return text +
           concat("  static_assert(", rows, "::count < 2,\n                ",
                  string_literal(concat(start, "fit several rows of axis '", view(axis.name()),
                                        "'; spell equal types alike in the manifest")),
                  ");\n");
  }

  [[nodiscard]] std::string traits() const {
    std::string text;
    std::string members;
    for (const std::uint32_t axis : *kernel_.axes()) {
      if (is_templated(axis)) members += rows_check(axis);
      if ((is_templated(axis) && !is_ambiguous(axis)) || default_of(axis) != nullptr) continue;
      text += concat("struct ", message_name(axis),
                     " {\n  template <bool Given>\n  static constexpr void omitted() {\n",
                     "    static_assert(Given, \"", title_, " needs a value for axis '",
                     view(axis_at(axis).name()), "'\");\n  }\n};\n\n");
    }
    const std::string result = kernel_.signature()->size() == 0
                                   ? "kernpack::Kernel"
                                   : concat("kernpack::TypedKernel<", signature(), '>');
    return concat(text, head(), "struct ", type_name(name_), "Traits {\n", members,
                  "  using Launcher = ", result, ";\n};\n\n");
  }

  [[nodiscard]] std::string field(std::uint32_t position) const {
    if (is_templated(position) && !is_ambiguous(position)) return {};
    const format::Axis& axis = axis_at(position);
    const std::string type = axis.kind() == AxisKind::label
                                 ? concat("::", scope_.full_name, "::", value_type(axis))
                                 : value_type(axis);
    const std::string optional = concat("kernpack::detail::Optional<", type, '>');
    const std::string required = concat("kernpack::detail::Required<", type, ", ", scope_.internals,
                                        "::", message_name(position), '>');
    std::string note = axis.kind() == AxisKind::integer
                           ? concat("  /// One of ", join(strings_of(axis.values())), ".\n")
                           : "";
    if (const format::Setting* setting = default_of(position)) {
      return concat(note, "  ", optional, ' ', view(axis.name()), " = {};  // ",
                    value_literal(axis, setting->value()), " by default\n");
    }
    if (!is_templated(position)) return concat(note, "  ", required, ' ', view(axis.name()), ";\n");
    return concat(
        "  /// Needed only where the template arguments fit several rows.\n  std::conditional_t<(",
        traits_name(), "::", rows_name(position), "::count > 1),\n                     ", required,
        ",\n                     ", optional, ">\n      ", view(axis.name()), " = {};\n");
  }

  [[nodiscard]] std::string word(std::uint32_t position) const {
    const format::Axis& axis = axis_at(position);
    std::string given = concat("axes_.", view(axis.name()), ".word");
    if (!is_templated(position)) return given;
    const std::string rows = concat(traits_name(), "::", rows_name(position));
    if (axis.kind() != AxisKind::label)
      return spelled(*std::ranges::find(parameters_, position, &Parameter::axis));
    if (!is_ambiguous(position)) return rows + "::first()";
    const format::Setting* const setting = default_of(position);
    return concat(rows, "::choose(", given, ", ",
                  setting != nullptr ? concat(setting->value()) : "kernpack::detail::no_word", ')');
  }

  [[nodiscard]] std::string launcher(bool with_options) const {
    const std::string result =
        concat(parameters_.empty() ? "" : "typename ", traits_name(), "::Launcher");
    const bool optional = std::all_of(
        kernel_.axes()->begin(), kernel_.axes()->end(),
        [&](std::uint32_t axis) { return is_templated(axis) || default_of(axis) != nullptr; });
    std::string text =
        concat('\n', head(), "inline ", result, ' ', name_, "(\n    [[maybe_unused]] const ",
               axes_type_, has_label_field() ? arguments() : "", "& axes_");
    if (with_options) text += ", const kernpack::KernelOptions& options_";
    if (!with_options && optional) text += " = {}";
    text += ") {\n  const kernpack::detail::Word words_[] = {\n";
    for (const std::uint32_t axis : *kernel_.axes()) text += concat("      ", word(axis), ",\n");
    if (kernel_.axes()->size() == 0) text += "      0,\n";
    std::string found =
        concat(result, "(\n      kernpack::detail::look_up(package(), ", position_, ", words_, ",
               kernel_.axes()->size(), with_options ? ", options_" : "", "))");
    if (kernel_.signature()->size() != 0) {
      found = concat("kernpack::detail::checked<", scope_.internals, "::DeviceTypes<", position_,
                     ">>(", found, ')');
    }
    return concat(text, "  };\n  return ", found, ";\n}\n");
  }

  const format::Index& index_;
  std::uint32_t position_;
  const format::Kernel& kernel_;
  std::string name_;
  HeaderScope scope_;
  std::string title_;
  std::string axes_type_;
  std::vector<Segment> segments_;
  std::vector<Parameter> parameters_;
};

}  // namespace

std::string generate_launcher(const format::Index& index, std::uint32_t kernel) {
  return LauncherWriter(index, kernel).write();
}

}  // namespace kernpack::compiler
