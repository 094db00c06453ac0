#include "generate/kernel_template.hpp"

#include <algorithm>
#include <map>
#include <set>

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

bool needs_own_signatures(const KernelTemplate::Parameter& parameter) {
  return parameter.pasted ||
         std::ranges::any_of(parameter.texts, [](const auto& text) { return text.ends_with('*'); });
}

}  // namespace

KernelTemplate::KernelTemplate(const format::Index& index, std::uint32_t position)
    : index(index),
      position(position),
      kernel(*index.kernels()->Get(position)),
      name(view(kernel.name())),
      scope(index),
      title(concat(scope.name, "::", name)),
      axes_type(type_name(name) + "Axes"),
      segments_(segments_of(view(kernel.signature())).value_or(std::vector<Segment>())) {
  for (const std::uint32_t axis : *kernel.axes()) add_parameters(axis);
}

bool KernelTemplate::has_plain_signature() const {
  return std::ranges::none_of(parameters_, needs_own_signatures);
}

std::string KernelTemplate::axes_struct(const AxisSet& chosen) const {
  std::string text = concat("/// The axes of ", name, " that are chosen at run time.\n",
                            has_label_field() ? head() : "", "struct ", axes_type, " {\n");
  for (const std::uint32_t axis : *kernel.axes()) text += field(axis, chosen.contains(axis));
  return text + "};\n";
}

std::string KernelTemplate::axes_argument() const {
  return axes_type + (has_label_field() ? arguments() : "");
}

bool KernelTemplate::needs_no_axes(const AxisSet& chosen) const {
  return std::all_of(kernel.axes()->begin(), kernel.axes()->end(), [&](std::uint32_t axis) {
    return is_templated(axis) || default_of(axis) != nullptr || chosen.contains(axis);
  });
}

std::string KernelTemplate::words() const {
  std::string text = "  const kernpack::detail::Word words_[] = {\n";
  for (const std::uint32_t axis : *kernel.axes()) text += concat("      ", word(axis), ",\n");
  return concat(text, kernel.axes()->size() == 0 ? "      0,\n" : "", "  };\n");
}

const format::Axis& KernelTemplate::axis_at(std::uint32_t axis) const {
  return *at(index.axes(), axis);
}

std::optional<bool> KernelTemplate::is_pasted(std::string_view name) const {
  std::optional<bool> pasted;
  for (size_t i = 1; i + 1 < segments_.size(); ++i) {
    if (!segments_[i].is_variable || segments_[i].text != name) continue;
    const std::string_view before = segments_[i - 1].text;
    const std::string_view after = segments_[i + 1].text;
    pasted = pasted.value_or(false) || before.empty() || after.empty() || before.ends_with("::") ||
             is_word_character(before.back()) || is_word_character(after[0]);
  }
  return pasted;
}

void KernelTemplate::add_parameters(std::uint32_t number) {
  const format::Axis& axis = axis_at(number);
  std::vector<std::string> literals;
  literals.reserve(axis.values()->size());
  for (std::uint32_t i = 0; i < axis.values()->size(); ++i)
    literals.push_back(value_literal(axis, i));
  const auto add = [&](std::string_view name, const std::vector<std::string>& texts) {
    const auto pasted = is_pasted(name);
    if (!pasted) return;
    const auto all = [&](auto test) { return std::ranges::all_of(texts, test); };
    Parameter parameter{std::string(name), number, "class", texts, texts, *pasted};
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

bool KernelTemplate::is_templated(std::uint32_t axis) const {
  return std::ranges::find(parameters_, axis, &Parameter::axis) != parameters_.end();
}

bool KernelTemplate::is_ambiguous(std::uint32_t axis) const {
  std::set<std::string> rows;
  for (std::uint32_t row = 0; row < axis_at(axis).values()->size(); ++row)
    rows.insert(fits(axis, row));
  return is_templated(axis) && rows.size() < axis_at(axis).values()->size();
}

bool KernelTemplate::has_label_field() const {
  return std::any_of(kernel.axes()->begin(), kernel.axes()->end(),
                     [&](std::uint32_t axis) { return is_ambiguous(axis); });
}

std::string KernelTemplate::spelled(const Parameter& parameter) const {
  return parameter.name == view(axis_at(parameter.axis).name()) ? parameter.name + '_'
                                                                : parameter.name;
}

std::string KernelTemplate::head() const {
  if (parameters_.empty()) return {};
  const auto declare = [&](const Parameter& each) { return concat(each.kind, ' ', spelled(each)); };
  return concat("template <", join(parameters_, ", ", declare), ">\n");
}

std::string KernelTemplate::arguments() const {
  if (parameters_.empty()) return {};
  return concat('<', join(parameters_, ", ", [&](const Parameter& each) { return spelled(each); }),
                '>');
}

std::string KernelTemplate::traits_name() const {
  return concat(scope.internals, "::", type_name(name), "Traits", arguments());
}

std::string KernelTemplate::fits(std::uint32_t axis, std::uint32_t row) const {
  std::vector<std::string> tests;
  for (const Parameter& each : parameters_) {
    if (each.axis != axis) continue;
    tests.push_back(each.kind == "class"
                        ? concat("std::is_same_v<", spelled(each), ", ", each.arguments[row], '>')
                        : concat(spelled(each), " == ", each.arguments[row]));
  }
  return join(tests, " && ");
}

const format::Setting* KernelTemplate::default_of(std::uint32_t axis) const {
  for (const format::Setting* setting : *kernel.defaults()) {
    if (setting->axis() == axis) return setting;
  }
  return nullptr;
}

std::string KernelTemplate::signature_for(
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

std::string KernelTemplate::signature() const {
  std::vector<std::map<std::uint32_t, std::uint32_t>> combinations(1);
  std::string choice = "0";
  for (const Parameter& each : parameters_) {
    if (!needs_own_signatures(each) || combinations[0].contains(each.axis)) continue;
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

std::string KernelTemplate::rows_name(std::uint32_t axis) const {
  return type_name(view(axis_at(axis).name())) + "Rows";
}

std::string KernelTemplate::message_name(std::uint32_t axis) const {
  return concat(type_name(name), "Needs", type_name(view(axis_at(axis).name())));
}

std::string KernelTemplate::rows_check(std::uint32_t number) const {
  const format::Axis& axis = axis_at(number);
  std::vector<std::string> tests;
  std::vector<std::string> valid;
  for (std::uint32_t row = 0; row < axis.values()->size(); ++row) {
    tests.push_back(concat('(', fits(number, row), ')'));
    std::vector<std::string> settings;
    for (const Parameter& each : parameters_) {
      if (each.axis == number) settings.push_back(concat(each.name, " = ", each.arguments[row]));
    }
    valid.push_back(join(settings));
  }
  const std::string rows = rows_name(number);
  const std::string start = concat(title, ": the template arguments ");
  std::string text = concat("  using ", rows, " = kernpack::detail::Rows<\n      ",
                            join(tests, ",\n      "), ">;\n");
  text += concat("  static_assert(", rows, "::count > 0,\n                ",
                 string_literal(concat(start, "are not on axis '", view(axis.name()),
                                       "', which has ", join(valid, "; "))),
                 ");\n");
  if (is_ambiguous(number)) return text;
  return text + concat("  static_assert(", rows, "::count < 2,\n                ",
                       string_literal(concat(start, "fit several rows of axis '", view(axis.name()),
                                             "'; spell equal types alike in the manifest")),
                       ");\n");
}

std::string KernelTemplate::traits() const {
  std::string text;
  std::string members;
  for (const std::uint32_t axis : *kernel.axes()) {
    if (is_templated(axis)) members += rows_check(axis);
    if ((is_templated(axis) && !is_ambiguous(axis)) || default_of(axis) != nullptr) continue;
    text += concat("struct ", message_name(axis),
                   " {\n  template <bool Given>\n  static constexpr void omitted() {\n",
                   "    static_assert(Given, \"", title, " needs a value for axis '",
                   view(axis_at(axis).name()), "'\");\n  }\n};\n\n");
  }
  const std::string result = kernel.signature()->size() == 0
                                 ? "kernpack::Kernel"
                                 : concat("kernpack::TypedKernel<", signature(), '>');
  return concat(text, head(), "struct ", type_name(name), "Traits {\n", members,
                "  using Launcher = ", result, ";\n};\n\n");
}

std::string KernelTemplate::field(std::uint32_t number, bool is_chosen) const {
  if (is_templated(number) && !is_ambiguous(number)) return {};
  const format::Axis& axis = axis_at(number);
  const std::string type = axis.kind() == AxisKind::label
                               ? concat("::", scope.full_name, "::", value_type(axis))
                               : value_type(axis);
  const std::string optional = concat("kernpack::detail::Optional<", type, '>');
  const std::string required = concat("kernpack::detail::Required<", type, ", ", scope.internals,
                                      "::", message_name(number), '>');
  std::string note = axis.kind() == AxisKind::integer
                         ? concat("  /// One of ", join(strings_of(axis.values())), ".\n")
                         : "";
  if (is_chosen)
    return concat(note, "  ", optional, ' ', view(axis.name()), " = {};  // The call picks it\n");
  if (const format::Setting* setting = default_of(number)) {
    return concat(note, "  ", optional, ' ', view(axis.name()), " = {};  // ",
                  value_literal(axis, setting->value()), " by default\n");
  }
  if (!is_templated(number)) return concat(note, "  ", required, ' ', view(axis.name()), ";\n");
  return concat(
      "  /// Needed only where the template arguments fit several rows.\n  std::conditional_t<(",
      traits_name(), "::", rows_name(number), "::count > 1),\n                     ", required,
      ",\n                     ", optional, ">\n      ", view(axis.name()), " = {};\n");
}

std::string KernelTemplate::word(std::uint32_t number) const {
  const format::Axis& axis = axis_at(number);
  std::string given = concat("axes_.", view(axis.name()), ".word");
  if (!is_templated(number)) return given;
  const std::string rows = concat(traits_name(), "::", rows_name(number));
  if (axis.kind() != AxisKind::label)
    return spelled(*std::ranges::find(parameters_, number, &Parameter::axis));
  if (!is_ambiguous(number)) return rows + "::first()";
  const format::Setting* const setting = default_of(number);
  return concat(rows, "::choose(", given, ", ",
                setting != nullptr ? concat(setting->value()) : "kernpack::detail::no_word", ')');
}

}  // namespace kernpack::compiler
