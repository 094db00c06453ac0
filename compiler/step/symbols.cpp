#include "step/symbols.hpp"

#include <algorithm>

#include "code/symbol_names.hpp"
#include "generate/unit_source.hpp"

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

void check_foreign_types(const Workspace& workspace, const Found& found, const Text& signature,
                         const Prototype& types) {
  const Compiled& code = *found.code;
  const std::string start =
      concat("the signature ", signature.value, " does not match '", code.source.value, "': ");
  if (const auto own = code.types.find(found.symbol); own != code.types.end()) {
    if (own->second.agrees_with(types)) return;
    workspace.fail(signature.at, concat(start, "it means ", types.name(), ", and the code has ",
                                        own->second.name(), ' ', prototype_legend));
  }
  const PtxItem* const item =
      code.readable() != nullptr ? code.readable()->find(found.symbol) : nullptr;
  if (item == nullptr || item->kind != PtxItem::Kind::kernel) return;
  if (types.sizes().agrees_with(item->prototype())) return;
  workspace.fail(signature.at, concat(start, "in bytes it means ", types.sizes().name(),
                                      ", and the code has ", item->prototype().name()));
}

}  // namespace kernpack::compiler
