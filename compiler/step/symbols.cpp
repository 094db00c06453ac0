#include "step/symbols.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "code/symbol_names.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using SymbolKind = CubinSymbol::Kind;

std::vector<std::string> defined_symbols(const Compiled& code, SymbolKind kind) {
  std::vector<std::string> symbols;
  if (const PtxModule* module = code.readable()) {
    const auto wanted = kind == SymbolKind::kernel     ? PtxItem::Kind::kernel
                        : kind == SymbolKind::function ? PtxItem::Kind::function
                                                       : PtxItem::Kind::variable;
    for (const PtxItem& item : module->items()) {
      if (item.kind == wanted && item.defined() && !is_generated_symbol(item.name))
        symbols.emplace_back(item.name);
    }
  } else if (code.cubin) {
    for (const CubinSymbol& symbol : code.cubin->symbols) {
      if (symbol.kind == kind && symbol.defined) symbols.push_back(symbol.name);
    }
  }
  return symbols;
}

/// Whether `name` is the symbol's C++ name, with or without its parameters.
bool is_named(const std::string& symbol, const std::string& name) {
  std::string full = source_name(symbol);
  if (full.starts_with("void ")) full.erase(0, 5);
  const std::string spelled = replace_all(full, " ", "");
  const std::string wanted = replace_all(name, " ", "");
  return spelled == wanted || spelled.starts_with(wanted + '(');
}

}  // namespace

std::vector<std::string> read_addresses(const Workspace& workspace, const PtxModule& module,
                                        const UnitSource& source) {
  const PtxItem* const table = module.find(source.address_table);
  if (source.addresses.empty()) return {};
  const UnitSpec& unit = workspace.unit;
  if (table == nullptr) {
    workspace.fail(unit.title.at, concat("the sources of ", unit.title.value,
                                         " change the meaning of the code that follows them"));
  }
  if (table->references.size() != source.addresses.size() || contains(table->body, "+")) {
    const auto& globals = unit.variants[0].globals;
    workspace.fail(
        globals.empty() ? unit.title.at : globals[0].at,
        concat("each of the `globals` of ", unit.title.value, " must be a whole device variable"));
  }
  return {table->references.begin(), table->references.end()};
}

std::string read_types(const PtxModule& module, const std::string& table) {
  if (module.find(table) == nullptr)
    throw Error(ErrorCode::compile_failed, "its sources change the meaning of its signature");
  const PtxItem& item = *module.find(table);
  std::vector<unsigned> bytes;
  PtxTokens tokens(item.body);
  for (auto token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (const auto value = parse_number<unsigned>(token)) bytes.push_back(*value);
  }
  // PTX leaves out the zeros at the end.
  bytes.resize(item.size);
  std::vector<std::string> kinds;
  for (size_t i = 0; i + 2 < bytes.size(); i += 3) {
    kinds.push_back(concat(static_cast<char>(bytes[i]), bytes[i + 1] + 256 * bytes[i + 2]));
  }
  return concat(kinds[0], '(', join(std::span(kinds).subspan(1)), ')');
}

Found find_foreign(const Workspace& workspace, const std::vector<Compiled>& sources,
                   const Text& name, SymbolKind kind) {
  std::vector<Found> matches;
  std::vector<std::string> names;
  const Compiled* opaque = nullptr;
  for (const Compiled& code : sources) {
    const auto renamed = code.symbols.find(name.value);
    const std::string& exact = renamed != code.symbols.end() && kind != SymbolKind::function
                                   ? renamed->second
                                   : name.value;
    for (const std::string& symbol : defined_symbols(code, kind)) {
      if (symbol == exact) return {symbol, &code};
      if (kind != SymbolKind::function && is_named(symbol, name.value))
        matches.push_back({symbol, &code});
      names.push_back(source_name(symbol));
    }
    // LTO-IR shows only the functions that a probe asked for.
    const bool hidden =
        code.view && kind == SymbolKind::function && code.view->find(name.value) == nullptr;
    if (hidden || (code.readable() == nullptr && !code.cubin)) opaque = &code;
  }
  if (matches.size() == 1) return matches[0];
  if (matches.size() > 1) {
    workspace.fail(name.at,
                   concat("'", name.value, "' is ambiguous; name one of the symbols ",
                          join(matches, ", ", [](const Found& each) { return each.symbol; })));
  }
  if (opaque != nullptr) return {name.value, opaque};
  const char* const what = kind == SymbolKind::kernel     ? "kernel"
                           : kind == SymbolKind::function ? "extern \"C\" function"
                                                          : "variable";
  workspace.fail(name.at, unknown_name(what, demangle(name.value),
                                       concat("in '", sources[0].source.value, "'"), names));
}

bool types_agree(std::string_view a, std::string_view b) {
  // __half is a struct in C++, and a floating-point type in IR.
  return replace_all(std::string(a), "f2", "s2") == replace_all(std::string(b), "f2", "s2");
}

void check_foreign_types(const Workspace& workspace, const Found& found, const Text& signature,
                         const std::string& types) {
  const Compiled& code = *found.code;
  const std::string start =
      concat("the signature ", signature.value, " does not match '", code.source.value, "': ");
  if (const auto own = code.types.find(found.symbol); own != code.types.end()) {
    if (types_agree(own->second, types)) return;
    workspace.fail(signature.at, concat(start, "it means ", types, ", and the code has ",
                                        own->second, ' ', types_legend));
  }
  const PtxItem* const item =
      code.readable() != nullptr ? code.readable()->find(found.symbol) : nullptr;
  if (item == nullptr || item->kind != PtxItem::Kind::kernel) return;
  std::string sizes = types.substr(types.find('('));
  std::erase_if(sizes, [](char c) { return c >= 'a' && c <= 'z'; });
  if ("void" + sizes == item->prototype()) return;
  workspace.fail(signature.at, concat(start, "in bytes it means void", sizes, ", and the code has ",
                                      item->prototype()));
}

}  // namespace kernpack::compiler
