#include "step/slot_variants.hpp"

#include <kernpack/error.hpp>

#include "code/glue.hpp"
#include "front_ends/snippets.hpp"
#include "step/details_writer.hpp"
#include "step/inspection.hpp"
#include "step/symbols.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// The function with all the namespaces that its symbol has.
std::string qualified(const std::string& function, std::string_view symbol) {
  const std::string_view name = trim(std::string_view(function).substr(0, function.find('<')));
  const std::string_view last = name.substr(name.rfind(':') + 1);
  if (!symbol.starts_with("_ZN")) return function;
  symbol.remove_prefix(3);
  std::string scope;
  while (!symbol.empty() && is_digit(symbol[0])) {
    const size_t digits = symbol.find_first_not_of("0123456789");
    const std::string_view word =
        symbol.substr(digits, parse_number<size_t>(symbol.substr(0, digits)).value_or(0));
    symbol.remove_prefix(digits + word.size());
    if (word == last && (symbol.starts_with('I') || symbol.starts_with('E')))
      return scope + function.substr(last.data() - function.data());
    scope += concat(word, "::");
  }
  return function;
}

}  // namespace

SlotBuilder::SlotBuilder(const UnitCode& code, const Forwarders& forwarders,
                         SectionBuilder& section)
    : code_(code), unit_(code.workspace.unit), section_(section) {
  for (const CppSymbols& each : code.cpp.variants) {
    instances_.insert(each.code.begin(), each.code.end());
    for (const Forwarding& way : each.forwardings) has_forwarders_ |= !way.implementation.empty();
  }
  for (const auto& [implementation, fatbin] : forwarders)
    glue_[implementation] = section.add_image(fatbin, Form::lto);
  if (unit_.open && code.workspace.builds(Form::lto)) compile_probes();
}

BuiltVariant SlotBuilder::build(const VariantSpec& spec, const CppSymbols& symbols) {
  BuiltVariant variant;
  Wanted of_cpp = code_.begin(spec, symbols, variant);
  Wanted of_foreign = of_cpp;
  variant.facts.slot_symbols = symbols.code;
  for (size_t i = 0; i < spec.functions.size(); ++i) {
    const FunctionSpec& function = spec.functions[i];
    const std::string& symbol = symbols.code[i];
    const Prototype& types = variant.facts.types[symbol] =
        code_.cpp.signatures.at(function.signature.value).prototype;
    const bool has_impl = !function.impl.value.empty();
    if (unit_.open) declare(function, symbol, variant);
    if (has_impl) {
      of_cpp.provided[of_cpp.roots.emplace_back(symbols.root(i))] = symbol;
    } else if (!unit_.foreign) {
      variant.facts.provides[symbol] = code_.cpp.readable()->find(symbol)->prototype();
    }
    if (!unit_.foreign) continue;
    const Text name = has_impl ? Text{foreign_symbol(unit_, function), function.impl.at}
                               : Text{symbol, function.function.at};
    const Found found =
        find_foreign(code_.workspace, code_.foreign, name, CubinSymbol::Kind::function);
    check_foreign_types(code_.workspace, found, function.signature, types);
    of_foreign.roots.push_back(found.symbol);
  }
  if (!of_cpp.roots.empty()) cut_implementations(of_cpp, symbols, variant);
  for (const Forwarding& way : symbols.forwardings) {
    if (!glue_.contains(way.implementation)) continue;
    variant.facts.forwarded = true;
    variant.table.pieces[0]->lto.push_back(glue_[way.implementation]);
  }
  code_.cut_foreign(of_foreign, variant);
  return variant;
}

void SlotBuilder::cut_implementations(Wanted wanted, const CppSymbols& symbols,
                                      BuiltVariant& variant) const {
  wanted.other_instances = &instances_;
  code_.cpp_cutter->cut_for(wanted, variant);
  // The unit holds the slot's other instances too, each bound to whatever it has there.
  if (!has_forwarders_ || instances_.size() == symbols.code.size()) return;
  const Names own(symbols.code.begin(), symbols.code.end());
  for (const std::string_view name :
       code_.cpp.listing->reach({wanted.roots.begin(), wanted.roots.end()})) {
    if (own.contains(name) || !instances_.contains(std::string(name))) continue;
    code_.workspace.fail(wanted.title.at,
                         describe_other_instance(wanted.title.value, name, symbols.code));
  }
}

void SlotBuilder::declare(const FunctionSpec& spec, const std::string& symbol,
                          BuiltVariant& variant) const {
  const PtxItem& function = *code_.cpp.readable()->find(symbol);
  auto& place = variant.table.declaration ? variant.table.further_declarations.emplace_back()
                                          : variant.table.declaration;
  auto& declaration = *(place = std::make_unique<format::DeclarationT>());
  declaration.function =
      unit_.namespaces.empty() ? spec.function.value : qualified(spec.function.value, symbol);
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
