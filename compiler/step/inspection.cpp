#include "step/inspection.hpp"

#include <algorithm>
#include <span>

#include "base/system.hpp"
#include "code/symbol_names.hpp"
#include "facts/c_tokens.hpp"
#include "manifest/manifest.hpp"
#include "manifest/signature.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using ListedKind = ListedSymbol::Kind;

/// What other units may take from this one without a slot between them.
Names strong_definitions(const Listing& listing) {
  Names names;
  for (const auto& [name, symbol] : listing.symbols) {
    const bool strong = symbol.defined && symbol.linkage == ListedSymbol::Linkage::strong;
    if (strong && symbol.kind != ListedKind::kernel && !is_generated_symbol(name))
      names.insert(name);
  }
  return names;
}

}  // namespace

bool view_shows_all_state(const Compiled& code, const std::vector<std::string>& roots,
                          const UnitSpec& unit) {
  const Listing& listing = *code.listing;
  const Footprint footprint =
      FootprintReader(*code.view, &listing, "").of({roots.begin(), roots.end()});
  const auto escapes = [](const auto& each) {
    return each.second.use.escapes && !each.second.in_shared_memory;
  };
  if (std::ranges::any_of(footprint.variables, escapes) || !footprint.code.given.empty() ||
      !footprint.code.called.empty()) {
    return false;
  }
  if (!unit.is_linked_with_others()) return true;
  // The view has only what the variants call, and shows none of it as offered to other units.
  Names offered = strong_definitions(listing);
  std::erase_if(offered, [&](std::string_view name) {
    const ListedSymbol& symbol = *listing.find(name);
    return symbol.kind == ListedKind::variable ? symbol.text.empty()
                                               : std::ranges::count(roots, name) > 0;
  });
  return std::ranges::none_of(listing.reach(offered), [&](std::string_view name) {
    const ListedSymbol& symbol = *listing.find(name);
    return symbol.kind == ListedKind::variable && !symbol.in_shared_memory &&
           !listing.is_constant(symbol);
  });
}

InPlace parameters_to_keep_in_place(const Compiled& code, const std::string& kernel,
                                    const EntrySpec& entry) {
  constexpr std::uint32_t tensor_map_alignment = 64;
  const ListedSymbol* const wrapper = code.listing->find(kernel);
  if (wrapper == nullptr) return {};
  const auto& alignments = code.readable()->find(kernel)->parameter_alignments;
  const auto stated = parse_signature(entry.signature.value)->parameters;
  InPlace in_place;
  for (const std::string_view token : c_tokens_of(wrapper->text)) {
    const ListedSymbol* const body = code.listing->find(token);
    if (body == nullptr || body->type.parts.size() != stated.size() + 1) continue;
    for (size_t i = 0; i < std::min(stated.size(), alignments.size()); ++i) {
      const DeviceType& taken = body->type.parts[i + 1];
      const bool by_const_reference =
          taken.kind == DeviceType::Kind::pointer && taken.parts[0].constant;
      if (by_const_reference && alignments[i] >= tensor_map_alignment &&
          !is_grid_constant(stated[i]))
        in_place.emplace(kernel, i);
    }
  }
  return in_place;
}

void note_definitions(const Compiled& code, const std::vector<std::string>& roots,
                      const UnitSpec& unit, UnitFacts& facts) {
  const Listing& listing = *code.listing;
  if (unit.is_linked_with_others() || !unit.slots.empty()) {
    Names needed = unit.kind == UnitKind::link ? strong_definitions(listing) : Names();
    needed.insert(roots.begin(), roots.end());
    const bool has_ir = code.images.contains(Form::lto);
    add_definitions(listing, needed, has_ir ? nullptr : code.readable(), facts.definitions);
    std::erase_if(facts.definitions.symbols,
                  [](const auto& each) { return is_generated_symbol(each.first); });
    for (VariantFacts& variant : facts.variants) {
      // Those of earlier compilations have theirs.
      for (const std::string& root : std::span(variant.roots).subspan(variant.root_wordings.size()))
        variant.root_wordings.push_back(facts.definitions.wordings[source_name(root)]);
    }
  }
  std::set<std::string> parameters;
  for (const std::string& root : roots) {
    if (const ListedSymbol* symbol = listing.find(root))
      add_records_named(symbol->type, parameters);
  }
  add_records(listing, std::move(parameters), facts.definitions);
}

ArchitectureTests architecture_tests_of(const Workspace& workspace) {
  std::map<std::string, std::string> files;
  for (const std::string& path :
       workspace.has_read_cpp ? workspace.dependencies : std::set<std::string>()) {
    const bool cpp = language_of(path).value_or(Language::cuda) == Language::cuda;
    if (cpp && !ending_of(path).empty() && workspace.is_own(path)) files[path] = read_file(path);
  }
  return find_architecture_tests(files);
}

std::string describe_other_instance(std::string_view caller, std::string_view called,
                                    const std::vector<std::string>& chosen) {
  return concat(caller, " calls '", demangle(called), "', but a request binds only the instance '",
                join(chosen, "' and '", demangle),
                "' of that slot. Give the other instance a slot of its own");
}

}  // namespace kernpack::compiler
