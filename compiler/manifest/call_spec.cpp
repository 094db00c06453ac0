#include "manifest/call_spec.hpp"

#include <algorithm>
#include <charconv>

#include "base/settings.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

const std::vector<std::string> call_keys = {"arrays", "returns",       "defaults",    "grid",
                                            "block",  "shared_memory", "cluster",     "requires",
                                            "choose", "cooperative",   "programmatic"};

/// As C++ or YAML writes one.
std::optional<double> parse_real(std::string text) {
  if (text.starts_with('+')) text.erase(0, 1);
  for (const char* word : {"inf", "Inf", "INF"}) text = replace_all(text, concat('.', word), "inf");
  if (!text.ends_with("inf") && (text.ends_with('f') || text.ends_with('F'))) text.pop_back();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

class CallReader {
 public:
  CallReader(const Axes& axes, NodeReader& reader, AxisSet& mentioned)
      : axes_(axes), reader_(reader), mentioned_(mentioned) {}

  CallSpec read(const Node& node) {
    CallSpec call{node.at};
    for (const auto& [key, value] : reader_.known_entries(node, "`call`", call_keys)) {
      const std::string what = concat('`', key.value, '`');
      if (key.value == "grid") call.grid = extent(*value, what, 3);
      if (key.value == "block") call.block = extent(*value, what, 3);
      if (key.value == "cluster") call.cluster = extent(*value, what, 3);
      if (key.value == "shared_memory") call.shared_memory = extent(*value, what, 1);
      if (key.value == "requires") call.requirements = expressions(*value, what);
      if (key.value == "returns") call.returns = reader_.texts(*value, what);
      if (key.value == "choose") call.choose = chosen_axes(*value);
      if (key.value == "cooperative") call.cooperative = flag(*value, what);
      if (key.value == "programmatic") call.programmatic = flag(*value, what);
      if (key.value != "arrays" && key.value != "defaults") continue;
      for (const auto& [name, item] : reader_.entries(*value, what)) {
        key.value == "arrays" ? call.arrays.push_back(array(name, *item))
                              : call.defaults.push_back(default_value(name, *item));
      }
    }
    return call;
  }

 private:
  bool flag(const Node& node, std::string_view what) {
    const auto text = reader_.text(node, what);
    return text && reader_.boolean(*text, what).value_or(false);
  }

  Expressions expressions(const Node& node, std::string_view what) {
    return read_expressions(node, what, axes_, reader_, mentioned_);
  }

  Expressions extent(const Node& node, const std::string& what, size_t most) {
    Expressions list = expressions(node, what);
    if (NodeReader::items(node).empty() || list.size() > most) {
      reader_.error(node.at, concat(what, " must be one expression",
                                    most > 1 ? ", or a list of up to three" : ""));
    }
    return list;
  }

  ArraySpec array(const Text& name, const Node& node) {
    ArraySpec spec{name};
    const std::string what = concat("the shape of '", name.value, "'");
    if (node.kind != Node::Kind::map) return {name, expressions(node, what)};
    for (const auto& [key, value] :
         reader_.known_entries(node, "an array", {"shape", "strides", "optional"})) {
      if (key.value == "shape") spec.shape = expressions(*value, what);
      if (key.value == "strides") spec.strides = expressions(*value, "`strides`");
      if (key.value == "optional") spec.optional = flag(*value, "`optional`");
    }
    if (node.find("shape") == nullptr) {
      reader_.error(name.at, concat("the array '", name.value, "' needs a `shape`"));
    } else if (node.find("strides") != nullptr && spec.strides.size() != spec.shape.size()) {
      reader_.error(node.find("strides")->at, "`strides` needs an item for each of `shape`");
    }
    return spec;
  }

  DefaultSpec default_value(const Text& name, const Node& node) {
    const auto text = reader_.text(node, concat("the default of '", name.value, "'"));
    if (!text) return {name};
    if (const auto integer = parse_integer(text->value))
      return {name, concat(*integer), static_cast<double>(*integer), integer};
    if (const auto truth = parse_flag(text->value))
      return {name, *truth ? "True" : "False", *truth ? 1.0 : 0.0, *truth};
    const auto real = parse_real(text->value);
    if (!real)
      reader_.error(text->at, concat("a default must be a number, not '", text->value, "'"));
    std::array<char, 32> digits = {};
    const auto written = std::to_chars(digits.begin(), digits.end(), real.value_or(0));
    return {name, {digits.begin(), written.ptr}, real.value_or(0)};
  }

  std::vector<ChosenAxis> chosen_axes(const Node& node) {
    std::vector<ChosenAxis> chosen;
    for (const Text& name : reader_.texts(node, "`choose`")) {
      const auto axis = axes_.find_axis(name, reader_.diagnostics());
      if (!axis) continue;
      if (std::ranges::count(chosen, *axis, &ChosenAxis::axis) > 0)
        reader_.error(name.at, concat("`choose` has '", name.value, "' twice"));
      chosen.push_back({*axis, name.at});
    }
    return chosen;
  }

  const Axes& axes_;
  NodeReader& reader_;
  AxisSet& mentioned_;
};

template <class Item>
void replace_by_name(std::vector<Item>& own, const std::vector<Item>& others) {
  for (const Item& other : others) {
    const auto known = std::ranges::find(own, other.name, &Item::name);
    (known != own.end() ? *known : own.emplace_back()) = other;
  }
}

}  // namespace

std::vector<const Expression*> CallSpec::shape_expressions() const {
  std::vector<const Expression*> all;
  for (const ArraySpec& array : arrays) {
    for (const Expressions* list : {&array.shape, &array.strides}) {
      for (const Expression& each : *list) all.push_back(&each);
    }
  }
  return all;
}

std::vector<const Expression*> CallSpec::launch_expressions() const {
  std::vector<const Expression*> all;
  for (const auto* list : {&grid, &block, &cluster, &shared_memory, &requirements}) {
    if (!*list) continue;
    for (const Expression& each : **list) all.push_back(&each);
  }
  return all;
}

CallSpec CallSpec::overridden_by(const CallSpec& other) const {
  CallSpec whole = *this;
  whole.at = other.at;
  replace_by_name(whole.arrays, other.arrays);
  replace_by_name(whole.defaults, other.defaults);
  const auto take = [&](auto... keys) {
    ((whole.*keys = other.*keys ? other.*keys : this->*keys), ...);
  };
  take(&CallSpec::returns, &CallSpec::grid, &CallSpec::block, &CallSpec::cluster,
       &CallSpec::shared_memory, &CallSpec::requirements, &CallSpec::choose, &CallSpec::cooperative,
       &CallSpec::programmatic);
  return whole;
}

Expressions read_expressions(const Node& node, std::string_view what, const Axes& axes,
                             NodeReader& reader, AxisSet& mentioned) {
  std::vector<Text> whole;
  const auto is_open = [](const Text& text) {
    return std::ranges::count(text.value, '(') > std::ranges::count(text.value, ')');
  };
  for (const Text& piece : reader.texts(node, what)) {
    if (whole.empty() || !is_open(whole.back())) {
      whole.push_back(piece);
    } else {
      whole.back().value += ", " + piece.value;
    }
  }
  Expressions parsed;
  for (const Text& text : whole) {
    // One that is wrong keeps its place, so that counting them reports nothing more.
    parsed.push_back(parse_expression(text, axes, reader.diagnostics()).value_or(Expression{text}));
    for (const Expression::Name& name : parsed.back().names) {
      if (name.axis != none) mentioned.insert(name.axis);
    }
  }
  return parsed;
}

CallSpec read_call(const Node& node, const Axes& axes, NodeReader& reader, AxisSet& mentioned) {
  return CallReader(axes, reader, mentioned).read(node);
}

}  // namespace kernpack::compiler
