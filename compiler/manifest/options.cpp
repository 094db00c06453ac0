#include "manifest/options.hpp"

#include "base/settings.hpp"
#include "manifest/nvcc_flags.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

template <class T>
void replace(std::optional<T>& outer, const std::optional<T>& inner) {
  if (inner) outer = inner;
}

void extend(std::vector<std::string>& outer, const std::vector<std::string>& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
}

/// A flag may be written with its value in one string, as in "-Xptxas -v".
std::vector<Text> words_of(const std::vector<Text>& flags) {
  std::vector<Text> words;
  for (const Text& flag : flags) {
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

void absorb_stated_flags(const std::vector<Text>& stated, Options& options, NodeReader& reader) {
  const std::vector<Text> words = words_of(stated);
  std::vector<std::string> flags;
  flags.reserve(words.size());
  for (const Text& word : words) flags.push_back(word.value);
  for (const FlagProblem& problem : absorb_flags(flags, options)) {
    reader.error(words[problem.position].at, problem.message);
  }
}

void apply(const OptionsText::Item& item, const Text& value, Options& options, NodeReader& reader) {
  const std::string& key = item.key;
  const std::string what = concat('`', key, '`');
  if (key == "ftz") options.math.ftz = reader.boolean(value, what);
  if (key == "prec_div") options.math.prec_div = reader.boolean(value, what);
  if (key == "prec_sqrt") options.math.prec_sqrt = reader.boolean(value, what);
  if (key == "fma") options.math.fma = reader.boolean(value, what);
  if (key == "debug") options.debug = reader.boolean(value, what);
  if (key == "lineinfo") options.lineinfo = reader.boolean(value, what);
  if (key == "include_dirs") options.include_dirs.push_back(value.value);
  if (key == "max_registers") {
    options.max_registers = reader.integer(value, what, fewest_registers, most_registers);
  }
  if (key == "opt") {
    const auto on = parse_boolean(value.value);
    options.opt = on ? 3 * static_cast<int>(*on) : reader.integer(value, what, 0, 3);
  }
  if (key == "std") {
    options.standard = parse_standard(value.value);
    if (!options.standard) reader.error(value.at, "`std` must be 11, 14, 17, 20 or 23");
  }
  if (key == "ptxas_flags") {
    for (const auto word : split(value.value, ' ')) options.ptxas_flags.emplace_back(word);
  }
}

}  // namespace

const std::vector<std::string> option_keys = {
    "fastmath", "ftz",          "prec_div",   "prec_sqrt",     "fma",
    "opt",      "debug",        "lineinfo",   "max_registers", "std",
    "defines",  "include_dirs", "nvcc_flags", "ptxas_flags"};

Math fast_math(bool on) {
  return {
      .ftz = on, .prec_div = !on, .prec_sqrt = !on, .fma = on ? std::optional(true) : std::nullopt};
}

std::optional<int> parse_standard(std::string_view text) {
  for (const std::string_view prefix : {"c++", "gnu++"}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  const auto year = parse_number<int>(text);
  const bool known =
      year && (*year == 11 || *year == 14 || *year == 17 || *year == 20 || *year == 23);
  return known ? year : std::nullopt;
}

Math Math::resolved() const {
  return {ftz.value_or(false), prec_div.value_or(true), prec_sqrt.value_or(true),
          fma.value_or(true)};
}

void Math::merge(const Math& inner) {
  replace(ftz, inner.ftz);
  replace(prec_div, inner.prec_div);
  replace(prec_sqrt, inner.prec_sqrt);
  replace(fma, inner.fma);
}

unsigned Math::bits() const {
  unsigned bits = 0;
  for (const auto& flag : {ftz, prec_div, prec_sqrt, fma}) {
    bits = bits << 2U | (flag ? 2U + static_cast<unsigned>(*flag) : 0U);
  }
  return bits;
}

void Options::merge(const Options& inner) {
  math.merge(inner.math);
  replace(debug, inner.debug);
  replace(lineinfo, inner.lineinfo);
  replace(opt, inner.opt);
  replace(max_registers, inner.max_registers);
  replace(standard, inner.standard);
  for (const auto& [name, value] : inner.defines) defines[name] = value;
  extend(include_dirs, inner.include_dirs);
  extend(nvcc_flags, inner.nvcc_flags);
  extend(ptxas_flags, inner.ptxas_flags);
}

std::string Options::identity() const {
  const auto state = [](const auto& value) { return value ? static_cast<int>(*value) : -1; };
  return concat(
      math.bits(), ' ', state(debug), ' ', state(lineinfo), ' ', state(opt), ' ',
      state(max_registers), ' ', state(standard), '\t',
      join(defines, "\n", [](const auto& each) { return each.first + '=' + each.second; }), '\t',
      join(include_dirs, "\n"), '\t', join(nvcc_flags, "\n"), '\t', join(ptxas_flags, "\n"));
}

void add_define(std::string_view text, Options& options) {
  const size_t equals = text.find('=');
  options.defines[std::string(text.substr(0, equals))] =
      equals == std::string_view::npos ? "1" : text.substr(equals + 1);
}

OptionsText read_options(const Node& node, NodeReader& reader) {
  OptionsText options{.at = node.at};
  for (const auto& [key, value] : reader.known_entries(node, "`options`", option_keys)) {
    const std::string what = concat('`', key.value, '`');
    if (key.value == "defines" && value->kind == Node::Kind::map) {
      for (const auto& [name, text] : value->entries) {
        const bool bare = text->kind == Node::Kind::empty;
        const bool blank = text->kind == Node::Kind::scalar && text->text.empty();
        const auto given =
            bare || blank ? Text{bare ? "1" : "", name.at} : reader.text(*text, "a define");
        if (given) options.items.push_back({key.value, *given, name});
      }
    } else if (key.value == "defines") {
      for (const Text& text : reader.texts(*value, what)) {
        Options one;
        add_define(text.value, one);
        const auto& [name, given] = *one.defines.begin();
        options.items.push_back({key.value, {given, text.at}, {name, text.at}});
      }
    } else if (key.value == "include_dirs" || key.value.ends_with("_flags")) {
      for (const Text& text : reader.texts(*value, what))
        options.items.push_back({key.value, text});
    } else if (const auto text = reader.text(*value, what)) {
      options.items.push_back({key.value, *text});
    }
  }
  return options;
}

Options evaluate_options(const OptionsText& text, const std::function<Text(const Text&)>& expand,
                         NodeReader& reader) {
  // At one level, a single option outranks `fastmath`, which outranks a flag.
  Options options;
  Options stated;
  Math implied;
  std::vector<Text> flags;
  for (const OptionsText::Item& item : text.items) {
    const Text value = expand(item.value);
    if (item.key == "nvcc_flags") {
      flags.push_back(value);
    } else if (item.key == "fastmath") {
      implied = fast_math(reader.boolean(value, "`fastmath`").value_or(false));
    } else if (item.key == "defines") {
      const Text name = expand(item.name);
      if (!is_identifier(name.value.substr(0, name.value.find('('))) || !is_balanced(name.value)) {
        reader.error(name.at,
                     concat("'", name.value, "' is no valid name for a macro. ", comma_advice));
      }
      stated.defines[name.value] = value.value;
    } else {
      apply(item, value, stated, reader);
    }
  }
  absorb_stated_flags(flags, options, reader);
  options.math.merge(implied);
  options.merge(stated);
  return options;
}

}  // namespace kernpack::compiler
