#include "step/unit_code.hpp"

#include "code/symbol_names.hpp"
#include "step/details_writer.hpp"
#include "step/symbols.hpp"

namespace kernpack::compiler {

using namespace detail;

Wanted UnitCode::begin(const VariantSpec& spec, const CppSymbols& symbols,
                       BuiltVariant& variant) const {
  const UnitSpec& unit = workspace.unit;
  variant.table.uses = spec.uses;
  variant.table.links = spec.links;
  for (size_t i = 0; i < symbols.code.size(); ++i) variant.facts.roots.push_back(symbols.root(i));
  Wanted wanted{.title = {spec.describe(), spec.at()}};
  for (size_t i = 0; i < spec.globals.size(); ++i) {
    const Text& name = spec.globals[i];
    format::GlobalT& global = add_table(variant.table.globals);
    global.name = name.value;
    global.symbol = unit.foreign
                        ? find_foreign(workspace, foreign, name, CubinSymbol::Kind::variable).symbol
                        : symbols.globals[i];
    wanted.globals.push_back(global.symbol);
    if (unit.foreign) continue;
    variant.facts.globals.push_back(source_name(global.symbol));
    const std::string_view space = cpp.readable()->find(global.symbol)->space;
    if (space != ".global" && space != ".const")
      workspace.fail(name.at,
                     concat("'", name.value, "' is no __device__ or __constant__ variable"));
  }
  return wanted;
}

void UnitCode::cut_foreign(const Wanted& wanted, BuiltVariant& variant) const {
  for (PieceCutter& cutter : foreign_cutters) cutter.cut_for(wanted, variant);
  device_runtime.add_if_needed(variant);
}

}  // namespace kernpack::compiler
