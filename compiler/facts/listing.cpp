#include "facts/listing.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "facts/c_declaration.hpp"
#include "facts/c_tokens.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Locate = std::function<SourceFile(std::string_view)>;

class StatementReader {
 public:
  StatementReader(Listing& listing, const Locate& locate)
      : listing_(listing), locate_(locate), tokens_(*listing.text) {}

  void read_all() {
    for (auto first = next(); !first.empty(); first = next()) statement(first);
  }

 private:
  std::string_view next() {
    std::string_view token = tokens_.next();
    for (; token.starts_with('#'); token = tokens_.next()) {
      if (token.starts_with("#pragma pack(")) {
        packing_ = parse_number<unsigned>(token.substr(13, token.find(')') - 13)).value_or(0);
      } else if (token.starts_with("# ") && contains(token, "\"")) {
        marker_ = token;
      }
    }
    return token;
  }

  /// A marker reads `# 12 "file"`, and has a 3 after that in a system header.
  const SourceFile& file() {
    const std::string_view rest = marker_.substr(marker_.find('"') + 1);
    const auto [known, added] = files_.try_emplace(rest);
    if (added && !rest.empty()) {
      known->second = locate_(rest.substr(0, rest.rfind('"')));
      known->second.own &= rest.ends_with('"') || known->second.system_by_choice;
    }
    return known->second;
  }

  /// Takes all up to the brace that closes a body, or the semicolon after a value.
  std::string_view skip(int open) {
    const bool body = open > 0;
    std::string_view last;
    for (auto token = next(); !token.empty(); token = next()) {
      last = token;
      open += token == "{" ? 1 : token == "}" ? -1 : 0;
      if (open == 0 && (body || token == ";")) break;
    }
    return last;
  }

  void statement(std::string_view token) {
    const SourceFile origin = file();
    const CContext context{origin.own, packing_};
    std::vector<std::string_view> head;
    std::string_view last;
    for (int open = 0; !token.empty() && (open > 0 || token != ";"); token = next()) {
      const bool body = token == "{" && !head.empty() && (head.back() == ")" || head.back() == "]");
      if (open == 0 && (body || token == "=")) {
        last = skip(body ? 1 : 0);
        break;
      }
      open += token == "{" || token == "(" ? 1 : token == "}" || token == ")" ? -1 : 0;
      head.push_back(token);
    }
    const CDeclaration declared = read_declaration(head, context, listing_);
    if (declared.name.empty()) return;
    if (declared.has("typedef")) {
      // Only the name's own token, since a tag may be spelled alike.
      std::erase_if(head, [&](std::string_view each) {
        return each == "typedef" || each.begin() == declared.name.begin();
      });
      listing_.typedefs.emplace(declared.name, Listing::Typedef{declared.type, head});
      return;
    }
    const bool function = declared.type.kind == DeviceType::Kind::function;
    const auto* const start = function ? declared.name.end() : token.end();
    add_symbol(declared, origin, last.empty() ? "" : std::string_view(start, last.end()));
  }

  /// A symbol is declared, and perhaps defined further down.
  void add_symbol(const CDeclaration& declared, const SourceFile& origin, std::string_view text) {
    using Kind = ListedSymbol::Kind;
    const auto [known, added] = listing_.symbols.try_emplace(declared.name);
    ListedSymbol& symbol = known->second;
    const bool function = declared.type.kind == DeviceType::Kind::function;
    if (function) symbol.kind = declared.has("__global__") ? Kind::kernel : Kind::function;
    // A kernel's definition wraps the names of some parameters in a macro.
    if (added || !function) symbol.type = declared.type;
    if (added || !text.empty()) symbol.file = origin;
    if (!text.empty()) symbol.text = text;
    symbol.defined |= !text.empty() || (!function && !declared.has("extern"));
    symbol.never_inlined |= declared.has("__noinline__");
    symbol.in_constant_memory |= declared.has("__constant__");
    symbol.in_shared_memory |= declared.has("__shared__");
    if (declared.has("static")) symbol.linkage = ListedSymbol::Linkage::internal;
    for (const char* word : {"nv_linkonce_odr", "nv_weak_odr", "__weak__", "weak"}) {
      if (declared.has(word)) symbol.linkage = ListedSymbol::Linkage::weak;
    }
  }

  Listing& listing_;
  const Locate& locate_;
  CTokens tokens_;
  std::string_view marker_;
  std::uint64_t packing_ = 0;
  std::map<std::string_view, SourceFile> files_;
};

}  // namespace

const ListedSymbol* Listing::find(std::string_view name) const {
  const auto found = symbols.find(name);
  return found == symbols.end() ? nullptr : &found->second;
}

std::string Listing::record_named(std::string_view tag) const {
  const auto renamed = tags.find(tag);
  return renamed == tags.end() ? std::string(tag) : renamed->second;
}

Names Listing::reach(const Names& roots) const {
  Names reached;
  std::vector<std::string_view> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const auto symbol = symbols.find(pending.back());
    pending.pop_back();
    if (symbol == symbols.end() || !reached.insert(symbol->first).second) continue;
    std::string_view before;
    for (const std::string_view token : c_tokens_of(symbol->second.text)) {
      if (before != "." && before != "->" && is_identifier(token)) pending.push_back(token);
      before = token;
    }
  }
  return reached;
}

bool Listing::is_constant(const ListedSymbol& variable) const {
  const auto record = records.find(variable.type.name);
  const bool empty = record != records.end() && record->second.fields.empty();
  return variable.type.constant || empty;
}

bool is_listing(std::string_view text) { return contains(text.substr(0, 4096), " __nv_bool;"); }

Listing read_listing(std::string text, const Locate& locate) {
  Listing listing{std::make_shared<std::string>(std::move(text))};
  StatementReader(listing, locate).read_all();
  return listing;
}

std::vector<DeviceType*> plain_chars_of(Listing& listing) {
  std::vector<DeviceType*> types;
  types.reserve(listing.symbols.size());
  for (auto& [name, symbol] : listing.symbols) types.push_back(&symbol.type);
  for (auto& [name, record] : listing.records) {
    for (Field& field : record.fields) types.push_back(&field.type);
  }
  for (size_t i = 0; i < types.size(); ++i) {
    for (DeviceType& part : types[i]->parts) types.push_back(&part);
  }
  std::erase_if(types, [](const DeviceType* type) { return !is_plain_char(*type); });
  return types;
}

}  // namespace kernpack::compiler
