#include "manifest/triton_spec.hpp"

#include "manifest/call_spec.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

struct TritonReader {
  const Axes& axes;
  NodeReader& reader;
  AxisSet& mentioned;

  [[nodiscard]] Text with_variables(const Text& text) const {
    return axes.mention(text, mentioned, reader.diagnostics()) ? text : Text{"", text.at};
  }

  [[nodiscard]] Text single(const Node& node, std::string_view what) const {
    return with_variables(reader.text(node, what).value_or(Text{"", node.at}));
  }

  [[nodiscard]] std::map<std::string, Text> constexprs(const Node& node) const {
    std::map<std::string, Text> all;
    for (const auto& [name, value] : reader.entries(node, "`constexpr`")) {
      const bool is_blank = value->kind == Node::Kind::scalar && value->text.empty();
      all[name.value] = is_blank ? Text{"", value->at}
                                 : single(*value, concat("the constexpr '", name.value, "'"));
    }
    return all;
  }

  [[nodiscard]] std::vector<Text> sizes(const Node& node, std::string_view what) const {
    std::vector<Text> texts;
    for (const Expression& each : read_expressions(node, what, axes, reader, mentioned))
      texts.push_back(each.text);
    return texts;
  }

  [[nodiscard]] DescriptorSpec descriptor(const Text& name, const Node& node) const {
    DescriptorSpec spec;
    for (const auto& [key, value] : reader.known_entries(
             node, "a descriptor", {"block", "shape", "strides", "padding", "layout"})) {
      const std::string what = concat('`', key.value, '`');
      if (key.value == "shape") spec.shape = sizes(*value, what);
      if (key.value == "strides") spec.strides = sizes(*value, what);
      if (key.value == "padding") spec.padding = reader.text(*value, what).value_or(Text());
      if (key.value == "layout") spec.layout = single(*value, what);
      if (key.value != "block") continue;
      for (const Node* item : NodeReader::items(*value)) spec.block.push_back(single(*item, what));
    }
    if (spec.block.empty() || spec.block.size() > 5) {
      reader.error(name.at, concat("the descriptor '", name.value,
                                   "' needs a `block` of one to five lengths"));
    }
    if (!spec.strides.empty() && spec.strides.size() != spec.shape.size())
      reader.error(spec.strides[0].at, "`strides` needs an item for each of `shape`");
    if (const std::string& fill = spec.padding.value;
        !fill.empty() && fill != "zero" && fill != "nan")
      reader.error(spec.padding.at, unknown_name("padding", fill, "", {"zero", "nan"}));
    return spec;
  }

  [[nodiscard]] std::vector<HintSpec> hints(const Node& node) const {
    std::vector<HintSpec> all;
    for (const Node* item : NodeReader::items(node)) {
      if (!all.empty() && all.back().required)
        reader.error(item->at, "no call gets past an item that is `required`, so it must be last");
      HintSpec& spec = all.emplace_back();
      for (const auto& [key, value] :
           reader.known_entries(*item, "an item of `specialize`", {"aligned", "one", "required"})) {
        const std::string what = concat('`', key.value, '`');
        if (key.value == "aligned") spec.aligned = reader.texts(*value, what);
        if (key.value == "one") spec.one = reader.texts(*value, what);
        if (const auto text = key.value == "required" ? reader.text(*value, what) : std::nullopt)
          spec.required = reader.boolean(*text, what).value_or(false);
      }
    }
    return all;
  }
};

}  // namespace

bool read_triton_key(const Node::Entry& entry, const Axes& axes, NodeReader& reader,
                     AxisSet& mentioned, TritonKeys& into) {
  const TritonReader own{axes, reader, mentioned};
  const auto& [key, node] = entry;
  if (key.value == "constexpr") {
    into.constexprs = own.constexprs(*node);
  } else if (key.value == "specialize") {
    into.specialize = own.hints(*node);
  } else if (key.value == "descriptors") {
    into.descriptors.emplace();
    for (const auto& [name, value] : reader.entries(*node, "`descriptors`"))
      (*into.descriptors)[name.value] = own.descriptor(name, *value);
  } else {
    return false;
  }
  if (!into.first_key) into.first_key = key;
  return true;
}

}  // namespace kernpack::compiler
