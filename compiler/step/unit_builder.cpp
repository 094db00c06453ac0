#include "step/unit_builder.hpp"

#include <algorithm>
#include <deque>

#include <kernpack/error.hpp>

#include "code/glue.hpp"
#include "front_ends/ir_sources.hpp"
#include "front_ends/nvcc.hpp"
#include "front_ends/ready_made.hpp"
#include "manifest/manifest.hpp"
#include "step/declarations.hpp"
#include "step/inspection.hpp"
#include "step/ir_view.hpp"
#include "step/pieces.hpp"
#include "step/symbols.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// Compiles or reads the unit's sources that are not C++.
std::vector<Compiled> compile_foreign_sources(Workspace& workspace) {
  std::vector<Text> ir_sources;
  for (const Text& source : workspace.unit.sources) {
    const auto kind = source_kind(source.value);
    if (kind == SourceKind::ir || kind == SourceKind::python) ir_sources.push_back(source);
  }
  std::vector<Compiled> compiled;
  if (!ir_sources.empty()) compiled = compile_ir(workspace, ir_sources);
  for (const Text& source : workspace.unit.sources) {
    if (source_kind(source.value) != SourceKind::ready_made) continue;
    compiled.push_back(read_ready_made(workspace, source));
  }
  return compiled;
}

class UnitBuilder {
 public:
  explicit UnitBuilder(Workspace& workspace) : workspace_(workspace), unit_(workspace.unit) {}

  BuiltUnit build() {
    for (const auto* sources : {&unit_.shared_sources, &unit_.sources}) {
      for (const Text& source : *sources) {
        if (source_kind(source.value) != SourceKind::cpp) continue;
        const std::filesystem::path path = workspace_.find_source(source);
        includes_.push_back(
            {concat(workspace_.staged(path.parent_path()), '/', path.filename().string()),
             source.at});
      }
    }
    foreign_ = compile_foreign_sources(workspace_);
    for (const Compiled& code : foreign_) foreign_cutters_.emplace_back(workspace_, section_, code);
    if (unit_.open) declarations_ = carried_declarations(workspace_);

    // Debug information describes a whole compilation, and cannot be cut up.
    const size_t batch = workspace_.debug() && !unit_.foreign ? 1 : unit_.variants.size();
    for (size_t first = 0; first < unit_.variants.size(); first += batch) build_batch(first, batch);
    for (PieceCutter& cutter : foreign_cutters_) cutter.check_assembly();
    section_.facts().architecture_tests = architecture_tests_of(workspace_);
    return std::move(section_).finish(workspace_.options, unit_.flavor,
                                      workspace_.toolkit.version(), unit_.beside_callers);
  }

 private:
  /// The C++ of some variants, compiled.
  struct Batch {
    UnitSource source;
    Compiled code;
    std::vector<std::string> addresses = {};
    std::set<std::string> slot_functions = {};
    std::optional<PieceCutter> cutter = {};
  };

  /// The C++ of a foreign kernel is compiled only to learn the types of its signature.
  [[nodiscard]] bool ships_cpp() const { return !unit_.foreign || unit_.kind == UnitKind::slot; }

  void compile(Batch& batch) {
    if (!ships_cpp() && batch.source.type_tables.empty()) return;
    Compiled& code = batch.code;
    const bool as_ir = ships_cpp() && workspace_.builds(Form::lto);
    auto* const listing = ships_cpp() ? &code.listing : nullptr;
    if (as_ir) code.fatbins[Form::lto] = compile_unit(workspace_, batch.source, Form::lto, listing);
    // LTO would show nothing of code that is only ever called from other units.
    if (as_ir && !workspace_.builds(Form::ptx) && !workspace_.builds(Form::cubin) &&
        unit_.kind != UnitKind::link) {
      code.view = view_of_ir(workspace_, {code.fatbins[Form::lto]});
      if (!view_shows_all_state(code, read_addresses(workspace_, *code.view, batch.source), unit_))
        code.view.reset();
    }
    if (!code.view)
      code.ptx.emplace(
          compile_unit(workspace_, batch.source, Form::ptx, as_ir ? nullptr : listing));
    batch.addresses = read_addresses(workspace_, *code.readable(), batch.source);
  }

  void build_batch(size_t first, size_t count) {
    const auto defines = defines_in_source(workspace_.options);
    const Text& source = unit_.sources.empty() ? unit_.title : unit_.sources[0];
    Batch batch{generate_unit(unit_, first, count, defines, includes_), {.source = source}};
    compile(batch);
    if (const InPlace in_place = tensor_map_parameters(batch, first); !in_place.empty()) {
      batch.source = generate_unit(unit_, first, count, defines, includes_, in_place);
      batch.code = {.source = source};
      compile(batch);
    }
    if (ships_cpp()) batch.cutter.emplace(workspace_, section_, batch.code);
    for (const VariantLayout& layout : batch.source.variants) {
      if (unit_.kind == UnitKind::slot)
        batch.slot_functions.insert(batch.addresses[layout.first_code]);
    }
    for (size_t i = 0; i < count; ++i)
      build_variant(batch, unit_.variants[first + i], batch.source.variants[i]);
    if (!batch.cutter) return;
    batch.cutter->check_assembly();
    note_definitions(batch.code, batch.addresses, unit_, section_.facts());
  }

  [[nodiscard]] InPlace tensor_map_parameters(const Batch& batch, size_t first) const {
    InPlace in_place;
    for (const VariantLayout& layout : batch.source.variants) {
      const auto& entries = unit_.variants[first++].entries;
      for (size_t i = 0; i < entries.size(); ++i) {
        if (!entries[i].is_body) continue;
        in_place.merge(parameters_to_keep_in_place(
            batch.code, batch.addresses[layout.first_code + i], entries[i]));
      }
    }
    return in_place;
  }

  void build_variant(Batch& batch, const VariantSpec& spec, const VariantLayout& layout) {
    BuiltVariant variant{.uses = spec.uses, .links = spec.links};
    VariantFacts facts;
    const Text& code = spec.entries.empty() ? spec.impl : spec.entries[0].code;
    Wanted wanted{.title = {unit_.describe(spec), code.value.empty() ? unit_.title.at : code.at}};
    for (size_t i = 0; i < spec.globals.size(); ++i) {
      const Text& global = spec.globals[i];
      wanted.globals.push_back(
          unit_.foreign
              ? find_foreign(workspace_, foreign_, global, CubinSymbol::Kind::variable).symbol
              : checked_global(batch, global, batch.addresses[layout.globals[i]]));
      variant.globals.emplace_back(global.value, wanted.globals.back());
    }
    size_t kernel_piece = 0;
    for (size_t i = 0; i < spec.entries.size(); ++i) {
      const EntrySpec& entry = spec.entries[i];
      const Found found =
          unit_.foreign ? find_foreign(workspace_, foreign_, entry.code, CubinSymbol::Kind::kernel)
                        : Found{batch.addresses[layout.first_code + i], &batch.code};
      if (unit_.foreign) kernel_piece = found.code - foreign_.data();
      variant.entries.push_back(checked_entry(batch, entry, found));
      wanted.roots.push_back(found.symbol);
      const auto& listing = found.code->listing;
      const ListedSymbol* const kernel = listing ? listing->find(found.symbol) : nullptr;
      facts.kernel_types.push_back(kernel != nullptr ? kernel->type : DeviceType());
    }
    if (unit_.kind == UnitKind::slot) {
      add_slot(batch, spec, layout, wanted, variant, facts);
    } else if (batch.cutter) {
      batch.cutter->cut_for(wanted, variant, facts);
    }
    for (PieceCutter& cutter : foreign_cutters_) cutter.cut_for(wanted, variant, facts);
    if (kernel_piece != 0) std::swap(variant.pieces[0], variant.pieces[kernel_piece]);
    section_.add_variant(std::move(variant), std::move(facts));
  }

  [[nodiscard]] std::string checked_global(const Batch& batch, const Text& name,
                                           const std::string& symbol) const {
    const PtxItem& item = *batch.code.readable()->find(symbol);
    if (item.space == ".global" || item.space == ".const") return symbol;
    workspace_.fail(name.at,
                    concat("'", name.value, "' is no __device__ or __constant__ variable"));
  }

  [[nodiscard]] BuiltEntry checked_entry(const Batch& batch, const EntrySpec& entry,
                                         const Found& found) const {
    const PtxModule* const module = found.code->readable();
    if (module == nullptr) return {found.symbol};
    const PtxItem& item = *module->find(found.symbol);
    if (item.kind != PtxItem::Kind::kernel) {
      workspace_.fail(entry.code.at, concat("'", entry.code.value, "' is no __global__ function; ",
                                            "a __device__ function goes under `body`"));
    }
    if (!item.defined()) {
      workspace_.fail(entry.code.at, concat("'", entry.code.value,
                                            "' is declared, but the sources do not define it"));
    }
    if (unit_.foreign && !entry.signature.value.empty()) {
      check_foreign_types(workspace_, found, entry.signature, types_of(batch, entry.signature));
    }
    return {found.symbol, item.parameter_sizes, register_budget(item)};
  }

  static std::string types_of(const Batch& batch, const Text& signature) {
    return read_types(*batch.code.readable(), batch.source.type_tables.at(signature.value));
  }

  void add_slot(Batch& batch, const VariantSpec& spec, const VariantLayout& layout, Wanted& wanted,
                BuiltVariant& variant, VariantFacts& facts) {
    const std::string& symbol = facts.slot_symbol = batch.addresses[layout.first_code];
    const PtxItem& function = *batch.code.readable()->find(symbol);
    facts.types[symbol] = types_of(batch, spec.signature);
    const bool has_impl = !spec.impl.value.empty();
    if (unit_.open) {
      variant.declaration = {spec.function.value,      spec.signature.value, symbol,
                             function.prototype(),     declarations_,        -1,
                             has_impl || unit_.foreign};
    }
    if (has_impl) {
      Wanted own = wanted;
      own.roots = {layout.selector.empty() ? symbol : layout.implementation};
      own.provided = symbol;
      own.foreign_to_it = &batch.slot_functions;
      batch.cutter->cut_for(own, variant, facts);
      refuse_other_instances(batch, own);
    } else if (!unit_.foreign) {
      facts.provides[symbol] = function.prototype();
    }
    if (workspace_.builds(Form::lto)) add_snippet(layout, symbol, variant);
    if (!unit_.foreign) return;
    const Text name =
        has_impl ? Text{foreign_symbol(unit_, spec), spec.impl.at} : Text{symbol, spec.function.at};
    const Found found = find_foreign(workspace_, foreign_, name, CubinSymbol::Kind::function);
    check_foreign_types(workspace_, found, spec.signature, facts.types[symbol]);
    wanted.roots = {found.symbol};
  }

  /// A variant's selector, and an open slot's probe. The smallest LTO-IR has 1.5 KB, so the probe
  /// rides in the first selector if there is one.
  void add_snippet(const VariantLayout& layout, const std::string& symbol, BuiltVariant& variant) {
    const bool selects = !layout.selector.empty();
    const bool probes = unit_.open && !probes_.contains(symbol);
    if (selects || probes) {
      const std::string text =
          (selects ? selector_source(layout) : "") + (probes ? probe_source({symbol}) : "");
      const std::uint32_t image = section_.add_image(compile_snippet(workspace_, text), Form::lto);
      if (selects) variant.pieces[0].lto.push_back(image);
      if (probes) probes_[symbol] = image;
    }
    if (unit_.open) variant.declaration->probe = static_cast<int>(probes_[symbol]);
  }

  /// The unit holds the slot's other instances too, each bound to whatever it has there.
  void refuse_other_instances(const Batch& batch, const Wanted& wanted) const {
    const bool has_choice = std::ranges::any_of(
        batch.source.variants, [](const VariantLayout& each) { return !each.selector.empty(); });
    if (!has_choice || batch.slot_functions.size() < 2) return;
    for (const std::string_view name : batch.code.listing->reach({wanted.roots[0]})) {
      if (name == wanted.provided || !batch.slot_functions.contains(std::string(name))) continue;
      workspace_.fail(wanted.title.at,
                      describe_other_instance(wanted.title.value, name, wanted.provided));
    }
  }

  Workspace& workspace_;
  const UnitSpec& unit_;
  SectionBuilder section_;
  std::vector<Include> includes_;
  std::vector<Compiled> foreign_;
  std::deque<PieceCutter> foreign_cutters_;
  std::optional<std::string> declarations_;
  std::map<std::string, std::uint32_t> probes_;
};

}  // namespace

BuiltUnit build_unit(Workspace& workspace) {
  try {
    BuiltUnit built = UnitBuilder(workspace).build();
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
