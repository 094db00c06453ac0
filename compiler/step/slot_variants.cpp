#include "step/slot_variants.hpp"

#include <kernpack/error.hpp>

#include "code/glue.hpp"
#include "front_ends/snippets.hpp"
#include "step/inspection.hpp"
#include "step/symbols.hpp"

namespace kernpack::compiler {

using namespace detail;

SlotBuilder::SlotBuilder(const UnitCode& code, const Forwarders& forwarders,
                         SectionBuilder& section)
    : code_(code), unit_(code.workspace.unit), section_(section) {
  for (const CppSymbols& each : code.cpp.variants) {
    instances_.insert(each.code[0]);
    has_forwarders_ |= !each.implementation.empty();
  }
  for (const auto& [implementation, fatbin] : forwarders)
    glue_[implementation] = section.add_image(fatbin, Form::lto);
  if (unit_.open && code.workspace.builds(Form::lto)) compile_probes();
}

BuiltVariant SlotBuilder::build(const VariantSpec& spec, const CppSymbols& symbols) {
  BuiltVariant variant;
  Wanted wanted = code_.begin(spec, symbols, variant);
  const std::string& symbol = variant.facts.slot_symbol = symbols.code[0];
  const Prototype& types = variant.facts.types[symbol] =
      code_.cpp.signatures.at(spec.signature.value).prototype;
  const bool has_impl = !spec.impl.value.empty();
  if (unit_.open) declare(spec, symbol, variant);
  if (has_impl) {
    cut_implementation(wanted, symbols, variant);
  } else if (!unit_.foreign) {
    variant.facts.provides[symbol] = code_.cpp.readable()->find(symbol)->prototype();
  }
  variant.facts.forwarded = glue_.contains(symbols.implementation);
  if (variant.facts.forwarded)
    variant.table.pieces[0]->lto.push_back(glue_[symbols.implementation]);
  if (unit_.foreign) {
    const Text name =
        has_impl ? Text{foreign_symbol(unit_, spec), spec.impl.at} : Text{symbol, spec.function.at};
    const Found found =
        find_foreign(code_.workspace, code_.foreign, name, CubinSymbol::Kind::function);
    check_foreign_types(code_.workspace, found, spec.signature, types);
    wanted.roots = {found.symbol};
  }
  code_.cut_foreign(wanted, variant);
  return variant;
}

void SlotBuilder::cut_implementation(Wanted wanted, const CppSymbols& symbols,
                                     BuiltVariant& variant) const {
  wanted.provided = symbols.code[0];
  wanted.roots = {symbols.implementation.empty() ? wanted.provided : symbols.implementation};
  wanted.other_instances = &instances_;
  code_.cpp_cutter->cut_for(wanted, variant);
  // The unit holds the slot's other instances too, each bound to whatever it has there.
  if (!has_forwarders_ || instances_.size() < 2) return;
  for (const std::string_view name : code_.cpp.listing->reach({wanted.roots[0]})) {
    if (name == wanted.provided || !instances_.contains(std::string(name))) continue;
    code_.workspace.fail(wanted.title.at,
                         describe_other_instance(wanted.title.value, name, wanted.provided));
  }
}

void SlotBuilder::declare(const VariantSpec& spec, const std::string& symbol,
                          BuiltVariant& variant) const {
  const PtxItem& function = *code_.cpp.readable()->find(symbol);
  auto& declaration = *(variant.table.declaration = std::make_unique<format::DeclarationT>());
  declaration.function = spec.function.value;
  declaration.signature = spec.signature.value;
  declaration.symbol = symbol;
  declaration.result_size = function.result_size;
  declaration.parameter_sizes = function.parameter_sizes;
  declaration.implemented = !spec.impl.value.empty() || unit_.foreign;
  if (glue_.contains(symbol)) declaration.probe = static_cast<int>(glue_.at(symbol));
}

void SlotBuilder::compile_probes() {
  std::vector<std::string> texts;
  texts.reserve(instances_.size());
  for (const std::string& instance : instances_) texts.push_back(probe_source({instance}));
  const std::vector<std::string> fatbins = compile_snippets(code_.workspace, texts);
  auto instance = instances_.begin();
  for (const std::string& fatbin : fatbins) {
    if (fatbin.empty())
      throw Error(ErrorCode::compile_failed, "the probe of its prototype does not compile");
    glue_[*instance++] = section_.add_image(fatbin, Form::lto);
  }
}

}  // namespace kernpack::compiler
