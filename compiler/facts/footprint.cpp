#include "facts/footprint.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "code/glue.hpp"
#include "code/ptx_slice.hpp"
#include "code/symbol_names.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool is_static_shared_memory(const ListedSymbol& symbol) {
  return symbol.in_shared_memory && symbol.linkage == ListedSymbol::Linkage::internal;
}

}  // namespace

void VariableFacts::merge(const VariableFacts& other) {
  name = other.name;
  use = {use.read || other.use.read, use.written || other.use.written,
         use.escapes || other.use.escapes};
  listed |= other.listed;
  has_initial_value |= other.has_initial_value;
  internal |= other.internal;
  in_shared_memory |= other.in_shared_memory;
}

void Footprint::merge(const Footprint& other) {
  needs.insert(other.needs.begin(), other.needs.end());
  for (const auto& [key, variable] : other.variables) variables[key].merge(variable);
  code.merge(other.code);
}

bool Footprint::empty() const {
  return needs.empty() && variables.empty() && code.taken.empty() && code.called.empty();
}

Footprint FootprintReader::of(const Names& roots, const Names& listed) {
  Names all = roots;
  all.insert(listed.begin(), listed.end());
  Flow flow = flow_.from(all);
  for (const std::string_view name : all) {
    const PtxItem* const item = module_.find(name);
    if (item != nullptr && item->kind == PtxItem::Kind::variable) flow.variables[item];
  }
  const Names needs = undefined_names(module_, module_.reach(all));
  Footprint footprint{.needs = {needs.begin(), needs.end()}, .code = flow.code};
  for (const auto& [item, use] : flow.variables)
    add(*item, use, listed.contains(item->name), footprint);
  if (listing_ != nullptr) add_static_shared_memory(roots, footprint);
  return footprint;
}

std::string FootprintReader::key_of(std::string_view symbol, bool internal) const {
  if (!internal) return std::string(symbol);
  const ListedSymbol* const declared = listing_ != nullptr ? listing_->find(symbol) : nullptr;
  return concat(source_name(symbol), '@', declared != nullptr ? declared->file.path : "", '@',
                scope_);
}

void FootprintReader::add(const PtxItem& variable, VariableUse use, bool listed,
                          Footprint& into) const {
  if (variable.name == error_record_symbol) return;
  const ListedSymbol* const declared =
      listing_ != nullptr ? listing_->find(variable.name) : nullptr;
  // What the source does not declare is the compiler's own: strings, and tables of constants.
  const bool constant = listing_ != nullptr
                            ? declared == nullptr || listing_->is_constant(*declared)
                            : contains(variable.name, "$") && !variable.body.empty();
  if (constant && !use.written) return;
  if (constant || variable.space == ".const")
    use = {.read = use.read || use.escapes, .written = use.written};
  const bool internal = declared != nullptr ? declared->linkage == ListedSymbol::Linkage::internal
                                            : variable.linkage == PtxItem::Linkage::local;
  into.variables[key_of(variable.name, internal)].merge(
      {source_name(variable.name), use, listed, !variable.body.empty(), internal});
}

/// PTX hides this memory inside functions, and loses it where it is only written or only read.
void FootprintReader::add_static_shared_memory(const Names& roots, Footprint& into) const {
  if (std::ranges::none_of(listing_->symbols,
                           [](const auto& each) { return is_static_shared_memory(each.second); })) {
    return;
  }
  const Names reached = listing_->reach(roots);
  for (const std::string_view name : reached) {
    if (!is_static_shared_memory(*listing_->find(name))) continue;
    // A function's own memory is mostly scratch space, unless the function hands it out.
    const bool scratch = name.starts_with("_ZZ") && std::ranges::none_of(reached, [&](auto user) {
                           const ListedSymbol& function = *listing_->find(user);
                           return function.kind == ListedSymbol::Kind::function &&
                                  function.type.parts[0].kind == DeviceType::Kind::pointer &&
                                  contains(function.text, name);
                         });
    into.variables[key_of(name, true)] = {.name = source_name(name),
                                          .use = {.escapes = true},
                                          .has_initial_value = scratch,
                                          .internal = true,
                                          .in_shared_memory = true};
  }
}

Footprint footprint_of(const Cubin& cubin) {
  Footprint footprint;
  for (const CubinSymbol& symbol : cubin.symbols) {
    if (symbol.kind != CubinSymbol::Kind::variable || !symbol.strong ||
        contains(symbol.name, ".") || symbol.name.starts_with("__")) {
      continue;
    }
    footprint.variables[symbol.name] = {
        .name = source_name(symbol.name), .use = {.escapes = true}, .has_initial_value = true};
  }
  return footprint;
}

}  // namespace kernpack::compiler
