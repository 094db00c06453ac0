#include "manifest/part_reader.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "code/targets.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

const std::vector<std::string> kernel_keys = {
    "sources",   "options",  "architectures", "entry",     "body",       "launch_bounds",
    "signature", "uses",     "link",          "globals",   "module",     "exclude",
    "only",      "defaults", "prelink",       "cases",     "unit_size",  "forms",
    "constants", "call",     "language",      "constexpr", "specialize", "descriptors"};
const std::vector<std::string> slot_keys = {"sources", "options",   "function", "signature",
                                            "impl",    "open",      "uses",     "globals",
                                            "cases",   "unit_size", "functions"};
const std::vector<std::string> kernel_case_keys = {
    "when",      "sources", "options",  "entry",     "body",       "launch_bounds", "uses",
    "link",      "globals", "exclude",  "only",      "defaults",   "unit_size",     "forms",
    "constants", "call",    "language", "constexpr", "specialize", "descriptors"};
const std::vector<std::string> slot_case_keys = {"when", "sources", "options",   "function", "impl",
                                                 "uses", "globals", "unit_size", "functions"};

constexpr int max_unit_size = 100'000;

/// Reads one kernel or slot.
class PartReader {
 public:
  PartReader(const Axes& axes, NodeReader& reader, PartSpec& part)
      : axes_(axes), reader_(reader), part_(part) {}

  void read(const Node& node) {
    reader_.identifier(part_.name, part_.is_slot ? "the slot" : "the kernel");
    const auto& keys = part_.is_slot ? slot_keys : kernel_keys;
    for (const auto& [key, value] : reader_.known_entries(node, part_.title(), keys)) {
      if (!read_definition_key({key, value}, part_.definition)) read_own_key(key.value, *value);
    }
    for (const Text& signature : part_.signatures) check_signature(signature);
    for (const CaseSpec& option : part_.cases) check_defaults(option);
    refuse_both_ways(node);
    if (part_.is_slot) check_functions_of_cases();
    if (part_.is_slot && node.find("functions") != nullptr) return;
    if (node.kind != Node::Kind::map && node.kind != Node::Kind::empty) return;
    const bool has_body =
        part_.definition.body || std::ranges::any_of(part_.cases, [](const CaseSpec& option) {
          return option.definition.body.has_value();
        });
    if ((part_.is_slot || has_body) && node.find("signature") == nullptr) {
      reader_.error(part_.name.at, concat(part_.title(), " needs a `signature`",
                                          has_body ? ", since it has a `body`" : ""));
    }
    require(node, part_.is_slot, "function");
    require(node, part_.is_slot && !part_.open && node.find("sources") == nullptr, "impl");
    require(node, !part_.is_slot, "sources");
  }

 private:
  /// With cases, only planning can tell whether every variant has the key.
  void require(const Node& node, bool needed, std::string_view key) {
    if (!needed || node.find(key) != nullptr || node.find("cases") != nullptr) return;
    reader_.error(part_.name.at, concat(part_.title(), " needs `", key, '`'));
  }

  template <class Texts>
  Texts mentioned(Texts texts) {
    for (const Text& text : texts) axes_.mention(text, part_.axes, reader_.diagnostics());
    return texts;
  }

  std::optional<Text> code(const Node& node, std::string_view what) {
    auto text = reader_.code(node, what);
    if (text) axes_.mention(*text, part_.axes, reader_.diagnostics());
    return text;
  }

  std::optional<Text> declaration(const Node& node, std::string_view what) {
    auto text = code(node, what);
    if (text) axes_.mention(*text, part_.declared_axes, reader_.diagnostics());
    return text;
  }

  bool read_definition_key(const Node::Entry& entry, Definition& into) {
    const std::string& key = entry.key.value;
    const Node& node = *entry.value;
    const std::string what = concat('`', key, '`');
    if (key == "sources") {
      into.sources = mentioned(reader_.texts(node, what));
    } else if (key == "link") {
      into.link = mentioned(reader_.texts(node, what));
    } else if (key == "uses") {
      into.uses = mentioned(reader_.texts(node, what));
    } else if (key == "globals") {
      into.globals = mentioned(reader_.codes(node, what));
    } else if (key == "entry" || key == "body") {
      if (into.entry || into.body) reader_.error(node.at, "give `entry` or `body`, not both");
      (key == "entry" ? into.entry : into.body) = code(node, what);
    } else if (key == "launch_bounds") {
      const auto bounds = mentioned(reader_.codes(node, what));
      into.launch_bounds =
          Text{join(bounds, ", ", [](const Text& each) { return each.value; }), node.at};
    } else if (key == "function") {
      into.functions.resize(1);
      into.functions[0].function = declaration(node, what);
    } else if (key == "impl") {
      into.functions.resize(1);
      into.functions[0].impl = code(node, what);
    } else if (key == "functions") {
      read_functions(node, into);
    } else if (key == "unit_size") {
      const auto text = reader_.text(node, what);
      if (text) into.unit_size = reader_.integer(*text, what, 1, max_unit_size);
    } else if (key == "forms") {
      into.forms = read_forms(node, reader_);
    } else if (key == "exclude" || key == "only") {
      (key == "only" ? into.only : into.exclude) = read_clauses(node, what);
    } else if (key == "defaults") {
      into.defaults = read_clause(node, what, nullptr);
      for (const auto& [axis, values] : into.defaults.terms) {
        if (values.size() > 1) reader_.error(node.at, "a default must be a single value");
      }
    } else if (key == "constants") {
      read_constants(node, into);
    } else if (key == "call") {
      into.call = read_call(node, axes_, reader_, part_.axes);
    } else if (key == "options") {
      read_own_options(node, into);
    } else if (key == "language") {
      into.language = code(node, what);
    } else {
      return read_triton_key(entry, axes_, reader_, part_.axes, into.triton);
    }
    return true;
  }

  void read_own_options(const Node& node, Definition& into) {
    into.options = read_options(node, reader_, part_.is_slot ? List() : triton_option_keys);
    for (const auto& item : into.options.items) {
      mentioned(std::vector{item.name, item.value});
      if (!into.triton.first_key && std::ranges::count(triton_option_keys, item.key) > 0)
        into.triton.first_key = {item.key, item.value.at};
    }
  }

  /// A constant may compare, so its < and > need not pair up.
  void read_constants(const Node& node, Definition& into) {
    for (const auto& [name, value] : reader_.entries(node, "`constants`")) {
      const auto text = reader_.text(*value, concat("the constant '", name.value, "'"));
      if (!text) continue;
      if (!is_balanced(concat('(', text->value, ')'))) {
        reader_.error(text->at, concat("unbalanced () in '", text->value, "'. ", comma_advice));
      } else if (reader_.identifier(name, "the constant")) {
        into.constants[name] = mentioned(std::vector{*text})[0];
      }
    }
  }

  void read_own_key(const std::string& key, const Node& node) {
    const std::string what = concat('`', key, '`');
    if (key == "signature") read_signature(node);
    if (key == "open") {
      const auto text = reader_.text(node, what);
      part_.open = text && reader_.boolean(*text, what).value_or(false);
    }
    if (key == "module") {
      part_.module = reader_.text(node, what);
      if (part_.module) reader_.identifier(*part_.module, "the module");
    }
    if (key == "architectures") {
      part_.architectures = read_architectures(node, what);
      part_.architectures_at = node.at;
    }
    if (key == "prelink") {
      for (const Node* item : NodeReader::items(node)) read_prelink(*item);
    }
    if (key == "cases") {
      for (const Node* item : NodeReader::items(node)) read_case(*item);
    }
  }

  std::vector<Architecture> read_architectures(const Node& node, std::string_view what) {
    if (NodeReader::items(node).empty()) reader_.error(node.at, concat(what, " is empty"));
    std::vector<Architecture> architectures;
    for (const Text& text : reader_.texts(node, what)) {
      try {
        architectures.push_back(Architecture::parse(text.value));
      } catch (const Error& error) {
        reader_.error(text.at, error.cause());
      }
    }
    return architectures;
  }

  /// `architectures` receives the key `arch`, where that is allowed.
  Clause read_clause(const Node& node, std::string_view what,
                     std::vector<Architecture>* architectures) {
    Clause clause{.at = node.at};
    for (const auto& [key, value] : reader_.entries(node, what)) {
      if (key.value == "arch" && architectures != nullptr) {
        *architectures = read_architectures(*value, "`arch`");
        continue;
      }
      const auto axis = axes_.find_axis(key, reader_.diagnostics());
      if (!axis) continue;
      if (NodeReader::items(*value).empty()) reader_.error(value->at, "this list is empty");
      for (const Text& text : reader_.texts(*value, concat('`', key.value, '`'))) {
        const auto position = axes_.find_value(*axis, text, reader_.diagnostics());
        if (position) clause.terms[*axis].insert(*position);
      }
    }
    return clause;
  }

  void read_signature(const Node& node) {
    if (const auto text = declaration(node, "`signature`")) part_.signatures.push_back(*text);
  }

  /// The items of a case stand for the slot's own, in order.
  void read_functions(const Node& node, Definition& into) {
    const bool in_case = &into != &part_.definition;
    std::vector<std::string> keys = {"function", "impl"};
    if (!in_case) keys.emplace_back("signature");
    if (NodeReader::items(node).empty()) reader_.error(node.at, "`functions` is empty");
    for (const Node* item : NodeReader::items(node)) {
      FunctionText& text = into.functions.emplace_back();
      for (const auto& [key, value] :
           reader_.known_entries(*item, "an item of `functions`", keys)) {
        if (key.value == "function") text.function = declaration(*value, "`function`");
        if (key.value == "impl") text.impl = code(*value, "`impl`");
        if (key.value == "signature") read_signature(*value);
      }
      if (!in_case && item->kind == Node::Kind::map && item->find("signature") == nullptr)
        reader_.error(item->at, "an item of `functions` needs a `signature`");
    }
  }

  void refuse_both_ways(const Node& node) {
    for (const char* key : {"function", "signature", "impl"}) {
      const Node* const single = node.find(key);
      if (part_.is_slot && single != nullptr && node.find("functions") != nullptr)
        reader_.error(single->at,
                      concat("with `functions`, `", key, "` goes in each of its items"));
    }
  }

  void check_functions_of_cases() {
    const size_t count = std::max<size_t>(part_.definition.functions.size(), 1);
    for (const CaseSpec& option : part_.cases) {
      const size_t given = option.definition.functions.size();
      if (given == 0 || given == count) continue;
      reader_.error(option.when.at,
                    concat(part_.title(), " has ", count, " functions, and this case has ", given,
                           ". Its `functions` need an item for each, which may be {}"));
    }
  }

  std::vector<Clause> read_clauses(const Node& node, const std::string& what) {
    if (what == "`only`" && NodeReader::items(node).empty())
      reader_.error(node.at, "`only` is empty, so nothing would be offered");
    std::vector<Clause> clauses;
    for (const Node* item : NodeReader::items(node)) {
      const bool empty = item->kind != Node::Kind::scalar && item->entries.empty();
      if (empty) reader_.error(item->at, concat("an item of ", what, " must name an axis"));
      clauses.push_back(read_clause(*item, "an item of " + what, nullptr));
    }
    return clauses;
  }

  void read_prelink(const Node& node) {
    PrelinkSpec& prelink = part_.prelink.emplace_back();
    prelink.everything = node.text == "all";
    prelink.values.at = node.at;
    if (prelink.everything) return;
    prelink.values =
        read_clause(node, "an item of `prelink`, unless it is `all`,", &prelink.devices);
  }

  void read_case(const Node& node) {
    CaseSpec option{.when = {.at = node.at}};
    Node rest = node;
    std::erase_if(rest.entries, [&](const Node::Entry& entry) {
      if (entry.key.value != "signature") return false;
      reader_.error(entry.key.at, "a case cannot override `signature`: callers see only one");
      return true;
    });
    const auto& keys = part_.is_slot ? slot_case_keys : kernel_case_keys;
    for (const auto& [key, value] : reader_.known_entries(rest, "a case", keys)) {
      if (read_definition_key({key, value}, option.definition)) continue;
      option.when = read_clause(*value, "`when`", &option.architectures);
    }
    if (node.kind == Node::Kind::map && node.find("when") == nullptr) {
      reader_.error(node.at, "a case needs `when`");
    }
    refuse_both_ways(rest);
    for (const auto& [axis, values] : option.when.terms) part_.axes.insert(axis);
    part_.cases.push_back(std::move(option));
  }

  void check_signature(const Text& text) {
    const auto signature = parse_signature(text.value);
    if (!signature) {
      reader_.error(text.at, "a signature is written Result(Parameters), as in void(float*, int)");
    } else if (!part_.is_slot && signature->result != "void") {
      reader_.error(text.at, concat("a kernel must return void, not '", signature->result, "'"));
    }
  }

  void check_defaults(const CaseSpec& option) {
    const Clause& defaults = option.definition.defaults;
    for (const auto& [axis, values] : defaults.terms) {
      const bool in_when = option.when.terms.contains(axis);
      if (!in_when && !part_.declared_axes.contains(axis)) continue;
      reader_.error(defaults.at,
                    concat("a case cannot give a default for '", axes_[axis].name.value,
                           "', which is in ", in_when ? "its `when`" : "the `signature`"));
    }
  }

  const Axes& axes_;
  NodeReader& reader_;
  PartSpec& part_;
};

}  // namespace

std::vector<Form> read_forms(const Node& node, NodeReader& reader) {
  if (NodeReader::items(node).empty()) reader.error(node.at, "`forms` is empty");
  std::vector<Form> forms;
  for (const Text& text : reader.texts(node, "`forms`")) {
    const auto form = parse_form(text.value);
    form ? forms.push_back(*form) : reader.error(text.at, unknown_form(text.value));
  }
  return forms;
}

std::vector<PartSpec> read_parts(const Node& node, bool slots, const Axes& axes,
                                 NodeReader& reader) {
  std::vector<PartSpec> parts;
  for (const auto& [name, value] : reader.entries(node, slots ? "`slots`" : "`kernels`")) {
    PartSpec& part = parts.emplace_back(PartSpec{.name = name, .is_slot = slots});
    PartReader(axes, reader, part).read(*value);
    if (!slots && (name.value == "package" || name.value == "detail")) {
      reader.error(name.at,
                   concat("the generated header needs the name '", name.value, "' itself"));
    }
  }
  return parts;
}

}  // namespace kernpack::compiler
