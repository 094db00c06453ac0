#include "step/unit_builder.hpp"

#include <kernpack/error.hpp>

#include "front_ends/front_end.hpp"
#include "step/declarations.hpp"
#include "step/inspection.hpp"
#include "step/kernel_variants.hpp"
#include "step/native.hpp"
#include "step/slot_variants.hpp"
#include "step/triton_section.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

void build_variants(const UnitCode& code, const Forwarders& forwarders, size_t first,
                    SectionBuilder& section) {
  const UnitSpec& unit = code.workspace.unit;
  std::optional<SlotBuilder> slots;
  if (unit.kind == UnitKind::slot) slots.emplace(code, forwarders, section);
  for (const CppSymbols& symbols : code.cpp.variants) {
    const VariantSpec& spec = unit.variants[first++];
    section.add_variant(slots ? slots->build(spec, symbols)
                              : build_kernel_variant(code, spec, symbols, section));
  }
}

void add_variants_cut_from_code(Workspace& workspace, SectionBuilder& section) {
  const UnitSpec& unit = workspace.unit;
  std::vector<Compiled> foreign = compile_foreign_sources(workspace);
  if (workspace.builds(Form::native) && unit.foreign && foreign.size() == 1)
    foreign[0].whole = foreign[0].ptx;
  std::deque<PieceCutter> foreign_cutters;
  for (const Compiled& code : foreign) foreign_cutters.emplace_back(workspace, section, code);
  DeviceRuntime device_runtime(workspace, section, foreign);
  if (unit.open) section.set_sources(carried_declarations(workspace));

  // Debug information describes a whole compilation, and cannot be cut up.
  size_t batch = workspace.debug() && !unit.foreign ? 1 : unit.variants.size();
  for (size_t first = 0; first < unit.variants.size(); first += batch) {
    const auto compile = [&] {
      return compile_cuda({workspace, sources_in(unit, Language::cuda), first, batch});
    };
    auto compiled = compile();
    const auto forwarders = compile_forwarders(workspace, compiled[0]);
    if (!forwarders) {
      batch = 1;
      compiled = compile();
    }
    const Compiled& cpp = compiled[0];
    std::optional<PieceCutter> cutter;
    if (cpp.shipped) cutter.emplace(workspace, section, cpp);
    build_variants(
        {workspace, cpp, cutter ? &*cutter : nullptr, foreign, foreign_cutters, device_runtime},
        forwarders.value_or(Forwarders()), first, section);
    if (!cutter) continue;
    cutter->check_assembly();
    note_definitions(cpp, cpp.roots, unit, section.facts());
  }
  for (PieceCutter& cutter : foreign_cutters) cutter.check_assembly();
  section.facts().native_flags = native_flags(workspace.options);
  section.facts().architecture_tests = architecture_tests_of(workspace);
}

BuiltUnit build_section(Workspace& workspace) {
  const UnitSpec& unit = workspace.unit;
  SectionBuilder section;
  (unit.is_triton() ? add_triton_variants : add_variants_cut_from_code)(workspace, section);
  return std::move(section).finish(workspace.options, unit.flavor, workspace.toolkit.version(),
                                   unit.beside_callers);
}

}  // namespace

BuiltUnit build_unit(Workspace& workspace) {
  try {
    BuiltUnit built = build_section(workspace);
    built.digest = unit_digest(workspace.unit);
    return built;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::system) throw;
    workspace.fail(workspace.unit.title.at,
                   concat(workspace.unit.title.value, " for sm_", workspace.architecture.name(),
                          ": ", error.cause()),
                   error.log());
  }
}

}  // namespace kernpack::compiler
