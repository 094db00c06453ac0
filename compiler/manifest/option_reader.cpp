#include "manifest/option_reader.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/settings.hpp"
#include "manifest/nvcc_flags.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using OptionItems = std::vector<OptionsText::Item>;

/// A flag may be written with its value in one string, as in "-Xptxas -v".
std::vector<Text> words_of(const OptionItems& items) {
  std::vector<Text> words;
  for (const OptionsText::Item& item : items) {
    const Text& flag = item.value;
    const bool whole = !flag.value.starts_with('-') || flag.value.starts_with("-D") ||
                       flag.value.starts_with("-I");
    if (whole && !contains(flag.value, " -") && flag.value.find(' ') != 2) {
      words.push_back(flag);
      continue;
    }
    for (const auto word : split(flag.value, ' ')) words.push_back({std::string(word), flag.at});
  }
  return words;
}

/// Reads the expanded items of one key, of which there is at least one.
struct OptionReader {
  const OptionItems& items;
  Options& options;
  NodeReader& reader;
  const Text& value = items[0].value;
  std::string what = concat('`', items[0].key, '`');

  void boolean(Switch& field) const { field = reader.boolean(value, what); }

  void fast_math(Switch& /*field*/) const {
    options.merge(compiler::fast_math(reader.boolean(value, what).value_or(false)));
  }

  void level(Number& field) const {
    const auto on = parse_boolean(value.value);
    field = on ? 3 * static_cast<int>(*on) : reader.integer(value, what, 0, 3);
  }

  void registers(Number& field) const {
    field = reader.integer(value, what, fewest_registers, most_registers);
  }

  void standard(Number& field) const {
    field = parse_standard(value.value);
    if (!field) reader.error(value.at, "`std` must be 11, 14, 17, 20 or 23");
  }

  void paths(List& field) const {
    for (const auto& item : items) field.push_back(item.value.value);
  }

  void words(List& field) const {
    for (const auto& item : items) {
      for (const auto word : split(item.value.value, ' ')) field.emplace_back(word);
    }
  }

  void macros(Macros& field) const {
    for (const auto& [key, text, name] : items) {
      if (!is_macro_name(name.value)) {
        reader.error(name.at,
                     concat("'", name.value, "' is no valid name for a macro. ", comma_advice));
      }
      set_macro(field, name.value, text.value);
    }
  }

  void flags(List& /*field*/) const {
    const std::vector<Text> stated = words_of(items);
    List list;
    for (const Text& word : stated) list.push_back(word.value);
    Diagnostics& diagnostics = reader.diagnostics();
    const Flags flags = read_flags(list, [&](const std::string& name, size_t position) {
      return diagnostics.text(diagnostics.add_file({name, stated[position].at}));
    });
    for (const FlagProblem& problem : flags.problems)
      reader.error(stated[problem.position].at, problem.message);
    options.merge(flags.options());
  }
};

template <class T>
void read_items(const Option<std::optional<T>>& option, const Node& node, NodeReader& reader,
                OptionItems& items) {
  if (const auto text = reader.text(node, concat('`', option.key, '`')))
    items.push_back({option.key, *text});
}

void read_items(const Option<List>& option, const Node& node, NodeReader& reader,
                OptionItems& items) {
  for (const Text& text : reader.texts(node, concat('`', option.key, '`')))
    items.push_back({option.key, text});
}

void read_items(const Option<Macros>& option, const Node& node, NodeReader& reader,
                OptionItems& items) {
  for (const auto& [name, text] : node.entries) {
    const bool bare = text->kind == Node::Kind::empty;
    const bool blank = text->kind == Node::Kind::scalar && text->text.empty();
    auto given = bare || blank ? Text{bare ? "1" : "", name.at} : reader.text(*text, "a define");
    if (const auto flag = parse_boolean(text->text); given && flag && text->bare)
      given->value = *flag ? "true" : "false";
    if (given) items.push_back({option.key, *given, name});
  }
  if (node.kind == Node::Kind::map) return;
  for (const Text& text : reader.texts(node, concat('`', option.key, '`'))) {
    Options one;
    add_define(text.value, one);
    const auto& [name, given] = *one.defines.begin();
    items.push_back({option.key, {*given, text.at}, {name, text.at}});
  }
}

}  // namespace

OptionsText read_options(const Node& node, NodeReader& reader, const List& further_keys) {
  List keys;
  for_each_option([&](const auto& option) { keys.emplace_back(option.key); });
  add_all(keys, further_keys);
  OptionsText options{.at = node.at};
  for (const Node::Entry& entry : reader.known_entries(node, "`options`", keys)) {
    for_each_option([&](const auto& option) {
      if (entry.key.value == option.key) read_items(option, *entry.value, reader, options.items);
    });
    if (std::ranges::count(further_keys, entry.key.value) > 0)
      read_items(Option<Number>{.key = entry.key.value.c_str()}, *entry.value, reader,
                 options.items);
  }
  return options;
}

Options evaluate_options(const OptionsText& text, const std::function<Text(const Text&)>& expand,
                         NodeReader& reader) {
  Options options;
  const auto read = [&](std::string_view key, auto member, auto& field) {
    OptionItems items;
    for (const OptionsText::Item& item : text.items) {
      if (item.key == key) items.push_back({item.key, expand(item.value), expand(item.name)});
    }
    if (!items.empty()) (OptionReader{items, options, reader}.*member)(field);
  };
#define KERNPACK_READ(field, key, Type, scope, fallback, member) \
  read(key, &OptionReader::member, options.field);
  KERNPACK_OPTIONS(KERNPACK_READ)
#undef KERNPACK_READ
  for (List* paths : {&options.include_dirs, &options.system_include_dirs, &options.pre_includes}) {
    for (std::string& path : *paths)
      path = reader.diagnostics().from_manifest({path, text.at}, paths == &options.pre_includes);
  }
  return options;
}

}  // namespace kernpack::compiler
