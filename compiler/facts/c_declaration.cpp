#include "facts/c_declaration.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "code/symbol_names.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Kind = DeviceType::Kind;
using Tokens = std::span<const std::string_view>;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_qualifier(std::string_view word) {
  return is_among(word, {"const", "volatile", "__restrict__", "typedef", "static", "extern",
                         "__inline__", "__var_used__", "__device__", "__constant__", "__shared__",
                         "__managed__", "__global__", "__device_builtin__", "__grid_constant__"});
}

bool is_number_word(std::string_view word) {
  return is_among(word, {"void", "char", "short", "int", "long", "signed", "unsigned", "float",
                         "double", "__int128"});
}

DeviceType number_type(const std::vector<std::string_view>& words) {
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  const std::string name = join(words, " ");
  if (has("void")) return {Kind::nothing, 0, name};
  if (has("double") && has("long")) return {Kind::unknown, 0, name};
  if (has("float") || has("double")) return {Kind::floating, has("float") ? 4U : 8U, name};
  DeviceType type{has("unsigned") ? Kind::unsigned_integer : Kind::signed_integer, 4, name};
  for (const auto& [word, size] :
       {std::pair("char", 1), {"short", 2}, {"long", 8}, {"__int128", 16}}) {
    if (has(word)) type.size = size;
  }
  return type;
}

/// The front end numbers the tags and members that it makes up, anew in each compilation.
bool is_made_up_tag(std::string_view tag) {
  return tag.empty() || (tag.starts_with("__C") && parse_number<unsigned>(tag.substr(3)));
}

std::string member_name(std::string_view name) {
  const bool padding = name.starts_with("__") && contains(name, "dummy");
  return std::string(padding ? "__padding" : name);
}

class Reader {
 public:
  Reader(Tokens tokens, CContext context, Listing& listing, int depth)
      : rest_(tokens), context_(context), listing_(listing), depth_(depth) {}

  CDeclaration declaration() {
    DeviceType base = specifiers();
    result_.type = declarator(std::move(base));
    attributes();
    return result_;
  }

 private:
  [[nodiscard]] std::string_view peek(size_t ahead = 0) const {
    return ahead < rest_.size() ? rest_[ahead] : "";
  }

  std::string_view take() {
    const std::string_view token = peek();
    rest_ = rest_.subspan(rest_.empty() ? 0 : 1);
    return token;
  }

  /// Takes a bracket and all up to its partner, and gives what lies between.
  Tokens group() {
    const Tokens all = rest_;
    int open = 0;
    do {
      const std::string_view token = take();
      open += is_among(token, {"(", "[", "{"}) ? 1 : is_among(token, {")", "]", "}"}) ? -1 : 0;
    } while (open > 0 && !rest_.empty());
    const size_t taken = all.size() - rest_.size();
    return taken < 2 ? Tokens() : all.subspan(1, taken - 2);
  }

  /// The runs of tokens between separators that no bracket encloses.
  [[nodiscard]] std::vector<Reader> pieces(Tokens tokens, std::string_view separator) const {
    constexpr int deepest = 64;
    std::vector<Reader> all;
    Reader reader = inner(depth_ < deepest ? tokens : Tokens());
    while (!reader.rest_.empty()) {
      const Tokens start = reader.rest_;
      while (!reader.rest_.empty() && reader.peek() != separator) reader.group();
      all.push_back(inner(start.first(start.size() - reader.rest_.size())));
      reader.take();
    }
    return all;
  }

  [[nodiscard]] Reader inner(Tokens tokens) const {
    return {tokens, context_, listing_, depth_ + 1};
  }

  void note_words(Tokens words) {
    result_.words.insert(words.begin(), words.end());
    for (size_t i = 0; i + 2 < words.size(); ++i) {
      if (words[i] == "__aligned__") alignment_ = parse_number<unsigned>(words[i + 2]).value_or(0);
    }
  }

  void attributes() {
    while (peek() == "__attribute__") {
      take();
      note_words(group());
    }
  }

  DeviceType specifiers() {
    std::optional<DeviceType> named;
    std::vector<std::string_view> number;
    for (std::string_view word = peek(); is_identifier(word); word = peek()) {
      const bool has_type = named || !number.empty();
      const auto alias = listing_.typedefs.find(word);
      if (is_qualifier(word)) {
        result_.words.insert(take());
      } else if (is_number_word(word)) {
        number.push_back(take());
      } else if (is_among(word, {"struct", "union", "enum"})) {
        named = record();
      } else if (alias != listing_.typedefs.end() && !has_type) {
        take();
        named = alias->second.type;
        if (word == "__nv_bool") named->name = "bool";
      } else if (word == "__attribute__" ||
                 (!has_type && word.starts_with("__") && peek(1) == "(")) {
        take();
        note_words(group());
      } else if (!has_type) {
        named = {Kind::unknown, 0, std::string(take())};
      } else {
        break;
      }
    }
    DeviceType type = number.empty() ? named.value_or(DeviceType()) : number_type(number);
    type.constant |= result_.has("const");
    return type;
  }

  DeviceType record() {
    const std::string_view keyword = take();
    const std::string_view tag = peek() == "{" ? "" : take();
    if (contains(tag, "_GLOBAL__N_") || contains(tag, "_INTERNAL_")) {
      listing_.tags.emplace(tag, source_name(tag));
    } else if (is_made_up_tag(tag)) {
      listing_.tags.emplace(tag, "unnamed");
    }
    if (peek() != "{") return {Kind::record, 0, listing_.record_named(tag)};

    Record defined{.kind = keyword == "enum"    ? Record::Kind::enumeration
                           : keyword == "union" ? Record::Kind::overlay
                                                : Record::Kind::structure,
                   .own = context_.own};
    const Tokens body = group();
    if (keyword == "enum") {
      defined.fields = enumerators(body);
    } else {
      for (Reader& member : pieces(body, ";")) defined.fields.push_back(member.field());
    }
    attributes();
    defined.alignment = std::exchange(alignment_, 0);
    defined.packing = result_.has("__packed__") ? 1 : context_.packing;
    if (is_made_up_tag(tag)) {
      const std::string content = join(defined.fields, ";", [](const Field& each) {
        return concat(describe(each.type), ' ', each.name, ':', each.value);
      });
      listing_.tags[tag] = concat("unnamed ", keyword, ' ', hexadecimal(checksum(content)));
    }
    const std::string name = listing_.record_named(tag);
    if (keyword == "enum") {
      auto field = defined.fields.begin();
      for (const Reader& item : pieces(body, ","))
        listing_.enumerators[item.peek()] = {name, (field++)->value};
    }
    listing_.records[name] = std::move(defined);
    return {Kind::record, 0, name};
  }

  Field field() {
    const CDeclaration member = declaration();
    Field found{member_name(member.name), member.type};
    if (take() == ":") found.value = take();
    attributes();
    found.alignment = alignment_;
    // The layout of a record with a packed member is not worked out, as with a bit-field.
    if (result_.has("__packed__")) found.value += "packed";
    return found;
  }

  [[nodiscard]] std::vector<Field> enumerators(Tokens body) const {
    std::vector<Field> fields;
    std::string base = "0";
    std::uint64_t offset = 0;
    for (Reader& item : pieces(body, ",")) {
      const std::string name = source_name(item.take());
      if (item.take() == "=") std::tie(base, offset) = std::pair(join(item.rest_, ""), 0);
      const auto number = parse_number<std::uint64_t>(base.substr(0, base.find_first_of("UL")));
      fields.push_back({name, {}, number ? concat(*number + offset) : concat(base, '+', offset)});
      ++offset;
    }
    return fields;
  }

  DeviceType declarator(DeviceType type) {
    for (attributes(); peek() == "*" || is_qualifier(peek()); attributes()) {
      const std::string_view token = take();
      if (token == "*") type = {Kind::pointer, 0, "", {std::move(type)}};
      type.constant |= token == "const";
    }
    const Tokens nested = peek() == "(" && peek(1) == "*" ? group() : Tokens();
    if (is_identifier(peek())) result_.name = take();
    std::vector<DeviceType> suffixes;
    while (peek() == "[" || peek() == "(") suffixes.push_back(suffix());
    for (; !suffixes.empty(); suffixes.pop_back()) {
      DeviceType& outer = suffixes.back();
      outer.constant = outer.kind == Kind::array && type.constant;
      outer.parts.insert(outer.parts.begin(), std::move(type));
      type = std::move(outer);
    }
    for (Reader& reader : pieces(nested, ";")) {
      type = reader.declarator(type);
      result_.name = reader.result_.name;
    }
    return type;
  }

  /// An array or a function, still without its element or its result.
  DeviceType suffix() {
    const bool array = peek() == "[";
    const Tokens inside = group();
    if (array) return {Kind::array, parse_number<std::uint64_t>(join(inside, "")).value_or(0)};
    DeviceType function{Kind::function};
    for (Reader& parameter : pieces(inside, ",")) {
      DeviceType type = parameter.declaration().type;
      if (type.kind != Kind::nothing) function.parts.push_back(std::move(type));
    }
    return function;
  }

  Tokens rest_;
  CContext context_;
  Listing& listing_;
  int depth_;
  CDeclaration result_;
  std::uint64_t alignment_ = 0;
};

}  // namespace

CDeclaration read_declaration(Tokens tokens, CContext context, Listing& listing) {
  return Reader(tokens, context, listing, 0).declaration();
}

}  // namespace kernpack::compiler
