#include "step/pieces.hpp"

#include <algorithm>

#include "code/ptx_slice.hpp"
#include "code/ptxas_flags.hpp"
#include "code/registers.hpp"
#include "generate/unit_source.hpp"
#include "manifest/manifest.hpp"
#include "step/details_writer.hpp"
#include "step/ir_view.hpp"
#include "step/native.hpp"
#include "step/ptxas.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using ItemKind = PtxItem::Kind;

bool is_strong(const PtxItem& item) {
  return item.defined() && item.linkage == PtxItem::Linkage::visible;
}

Names names_of(const Wanted& wanted) {
  Names names(wanted.roots.begin(), wanted.roots.end());
  names.insert(wanted.globals.begin(), wanted.globals.end());
  return names;
}

std::string_view name_outside(const Wanted& wanted, std::string_view name) {
  const auto provided = wanted.provided.find(name);
  return provided == wanted.provided.end() ? name : std::string_view(provided->second);
}

std::optional<Prototype> prototype_if_function(const PtxItem& item) {
  return item.kind == ItemKind::variable ? std::nullopt : std::optional(item.prototype());
}

}  // namespace

PieceCutter::PieceCutter(Workspace& workspace, SectionBuilder& section, const Compiled& code)
    : workspace_(workspace),
      section_(section),
      code_(code),
      module_(code.readable()),
      checksum_(code, workspace.options) {
  if (module_ == nullptr) return;
  // A kernel and its slots stand for one compilation. Any other file is one of its own.
  const bool apart = workspace.unit.kind == UnitKind::link || !code.listing;
  footprints_.emplace(*module_, code.listing ? &*code.listing : nullptr,
                      apart ? normal_path(code.source) : "");
  const bool library =
      workspace.unit.kind == UnitKind::link || code.ready_made || !code.types.empty();
  for (const std::string_view name : visible_names(*module_)) {
    if (is_generated_symbol(name) || !(library || is_strong(*module_->find(name)))) continue;
    Names reached = module_->reach({name});
    exports_.push_back({name, reached, undefined_names(*module_, reached)});
  }
}

/// Other units may call what this one defines, as they could under LTO. But a function that needs
/// more than the variant does belongs to another kernel of the same source.
Names PieceCutter::kept_for(const Wanted& wanted, const Names& reached) const {
  const bool has_roots = std::ranges::any_of(wanted.roots, [&](const std::string& root) {
    const PtxItem* const item = module_->find(root);
    return item != nullptr && item->defined();
  });
  const Names undefined = undefined_names(*module_, reached);
  Names kept = reached;
  for (const Export& each : exports_) {
    if (wanted.other_instances != nullptr &&
        wanted.other_instances->contains(std::string(each.name)))
      continue;
    if (has_roots && !std::ranges::includes(undefined, each.undefined)) continue;
    kept.insert(each.reached.begin(), each.reached.end());
  }
  return kept;
}

void PieceCutter::refuse(const Wanted& wanted, const std::string& output) const {
  workspace_.fail(wanted.title.at,
                  concat(wanted.title.value, " cannot be assembled for sm_",
                         workspace_.architecture.name(), ": ", first_error(output),
                         contains(output, "Unresolved extern")
                             ? ". Name its slot under `uses`, or its file under `link`"
                             : ""),
                  output);
}

void PieceCutter::add_images(const Wanted& wanted, const Names& kept, format::PieceT& piece) {
  const bool as_ptx =
      workspace_.builds(Form::ptx) || (code_.ready_made && !workspace_.builds(Form::cubin) &&
                                       (!code_.whole || workspace_.builds(Form::lto)));
  if (!code_.ptx || !(as_ptx || workspace_.builds(Form::cubin))) return;
  Slice slice{.kept = kept, .exported = names_of(wanted)};
  slice.renamed.insert(wanted.provided.begin(), wanted.provided.end());
  const std::string ptx = cut(*module_, slice);
  if (as_ptx) piece.ptx = {section_.add_image(ptx, Form::ptx)};
  if (!workspace_.builds(Form::cubin)) return;
  std::uint32_t limit = workspace_.options.max_registers.value_or(0);
  for (const std::string& root : wanted.roots) {
    if (const PtxItem* const item = module_->find(root))
      limit = register_limit(limit, register_budget(*item), false);
  }
  const Outcome outcome = assemble(workspace_, ptx, workspace_.architecture, false, limit);
  if (!outcome.succeeded) refuse(wanted, outcome.output);
  piece.cubin = {section_.add_image(outcome.output, Form::cubin)};
}

void PieceCutter::add_native(const Wanted& wanted, format::PieceT& piece) {
  std::string ptx = cut_whole(*code_.whole, names_of(wanted));
  const List flags = native_flags(workspace_.options);
  PtxasFlags sorted = sort_ptxas_flags(flags);
  // A whole program with slots is reported on when it is assembled for its prelinks.
  if (workspace_.native_code.machine || (sorted.asks_for_report && workspace_.unit.slots.empty())) {
    const Outcome outcome = assemble_whole(workspace_.toolkit, workspace_.folder, ptx,
                                           workspace_.architecture, flags, workspace_.warnings);
    if (!outcome.succeeded) refuse(wanted, outcome.output);
    if (workspace_.native_code.machine)
      piece.native_cubin = static_cast<int>(section_.add_image(outcome.output, Form::native));
  }
  if (!workspace_.native_code.ptx) return;
  // The driver takes the flags for its assembler from the fatbin.
  sorted.code.insert(sorted.code.end(), sorted.harmless.begin(), sorted.harmless.end());
  if (!sorted.code.empty()) {
    ptx = workspace_.toolkit.wrap(ptx, Form::ptx, code_.whole->architecture(), workspace_.folder,
                                  {"--compress=false", "--cmdline=" + join(sorted.code, " ")});
  }
  piece.native_ptx = static_cast<int>(section_.add_image(ptx, Form::native));
}

void PieceCutter::note_symbols(const Wanted& wanted, const Names& reached, const Names& kept,
                               VariantFacts& facts) const {
  for (const std::string_view name : undefined_names(*module_, kept)) {
    facts.needs.emplace(name, prototype_if_function(*module_->find(name)));
    const auto types = code_.types.find(std::string(name));
    if (types != code_.types.end()) facts.foreign_calls.insert(*types);
  }
  for (const std::string_view name : kept) {
    const PtxItem& item = *module_->find(name);
    const bool is_root = std::ranges::find(wanted.roots, name) != wanted.roots.end();
    if (reached.contains(name)) facts.shared_memory += item.shared_memory;
    // PTX made from LTO-IR shows every function as local.
    if (item.kind == ItemKind::kernel || !item.defined() || !(is_strong(item) || is_root)) continue;
    const std::string symbol(name_outside(wanted, name));
    if (!facts.provides.emplace(symbol, prototype_if_function(item)).second) {
      workspace_.fail(code_.source.at,
                      concat("'", demangle(symbol), "' is defined both in '", code_.source.value,
                             "' and in another source of ", wanted.title.value));
    }
  }
}

void PieceCutter::note_footprints(const Wanted& wanted, const Names& kept, BuiltVariant& variant) {
  VariantFacts& facts = variant.facts;
  const auto note = [&](const Footprint& footprint, std::string_view symbol) {
    if (footprint.empty()) return;
    (symbol.empty() ? facts.footprint : facts.exports[std::string(symbol)]).merge(footprint);
  };
  const bool is_kernel = workspace_.unit.kind == UnitKind::kernel;
  const Names listed(wanted.globals.begin(), wanted.globals.end());
  const Names roots(wanted.roots.begin(), wanted.roots.end());
  Footprint all = footprints_->of(is_kernel ? roots : Names(), listed);
  note(all, "");
  for (const std::string_view root : is_kernel ? Names() : roots) {
    const Footprint footprint = footprints_->of({root});
    note(footprint, name_outside(wanted, root));
    all.merge(footprint);
  }
  for (Export& each : exports_) {
    if (!kept.contains(each.name) || !workspace_.unit.is_linked_with_others()) continue;
    if (!each.footprint) each.footprint = footprints_->of({each.name});
    note(*each.footprint, each.name);
    if (module_->find(each.name)->kind != ItemKind::variable) all.merge(*each.footprint);
  }
  variant.table.stateful |= !all.code.given.empty() || !all.code.called.empty();
  for (const auto& [key, variable] : all.variables) {
    const bool read = variable.use.read || variable.use.escapes;
    variant.table.stateful |=
        read && !variable.in_shared_memory && (variable.may_change() || all.needs.contains(key));
  }
}

void PieceCutter::note_checksum(const Wanted& wanted, VariantFacts& facts) {
  std::vector<std::string_view> roots(wanted.roots.begin(), wanted.roots.end());
  if (workspace_.unit.kind == UnitKind::link) {
    for (const Export& each : exports_) roots.push_back(each.name);
  }
  facts.code = KeyBuilder().add(facts.code).add(checksum_.of(roots)).key().low;
}

void PieceCutter::cut_for(const Wanted& wanted, BuiltVariant& variant) {
  VariantFacts& facts = variant.facts;
  note_checksum(wanted, facts);
  format::PieceT& piece = add_table(variant.table.pieces);
  piece.ready_made = code_.ready_made;
  if (code_.cubin) {
    piece.cubin_architecture =
        std::make_unique<format::Target>(target_of(code_.cubin->architecture));
    piece.cubin_toolkit = code_.cubin->toolkit.number();
  }
  for (const auto& [form, image] : code_.images) {
    auto& images = form == Form::lto ? piece.lto : form == Form::ptx ? piece.ptx : piece.cubin;
    images.push_back(section_.add_image(image, form));
  }
  piece.finished = code_.cubin && !code_.cubin->relocatable;
  if (module_ == nullptr) {
    facts.opaque = true;
    variant.table.stateful = true;
    if (code_.cubin) facts.footprint.merge(footprint_of(*code_.cubin));
    piece.leaf =
        code_.cubin && std::ranges::none_of(code_.cubin->symbols, [](const CubinSymbol& symbol) {
          return symbol.strong && !is_system_symbol(symbol.name) &&
                 (!symbol.defined || symbol.kind == CubinSymbol::Kind::variable);
        });
    for (const CubinSymbol& symbol :
         code_.cubin ? code_.cubin->symbols : std::vector<CubinSymbol>()) {
      if (symbol.defined && symbol.strong && symbol.kind != CubinSymbol::Kind::kernel)
        facts.provides.emplace(symbol.name, std::nullopt);
    }
    return;
  }
  Names reached = module_->reach(names_of(wanted));
  // A name that is only declared here is another piece's.
  std::erase_if(reached, [&](std::string_view name) {
    return !module_->find(name)->defined() &&
           std::ranges::find(wanted.roots, name) != wanted.roots.end();
  });
  const Names kept = kept_for(wanted, reached);
  piece.leaf = is_leaf(*module_, kept);
  piece.shared_alignment = shared_alignment(*module_, kept);
  add_images(wanted, kept, piece);
  if (code_.whole) add_native(wanted, piece);
  note_symbols(wanted, reached, kept, facts);
  note_footprints(wanted, kept, variant);
  cuts_.push_back({wanted.title, wanted.roots, wanted.globals, kept});
}

void PieceCutter::check_whole_assembly() const {
  const auto assembled = [&](const Names& roots) {
    std::string unwanted;
    return assemble_whole(workspace_.toolkit, workspace_.folder, cut_whole(*code_.whole, roots),
                          workspace_.architecture, {"-O0"}, unwanted);
  };
  Names roots;
  for (const Cut& each : cuts_) roots.insert(each.roots.begin(), each.roots.end());
  const Names kept = code_.whole->reach(roots);
  const bool complete = undefined_names(*code_.whole, kept).empty();
  if ((complete && parses_and_fits(workspace_, *code_.whole, kept, workspace_.architecture)) ||
      assembled(roots).succeeded)
    return;
  for (const Cut& each : cuts_) {
    const Outcome outcome = assembled({each.roots.begin(), each.roots.end()});
    if (!outcome.succeeded) refuse({.title = each.title}, outcome.output);
  }
}

void PieceCutter::check_assembly() {
  if (code_.whole) {
    // A whole program with slots is assembled for its prelinks.
    if (!workspace_.native_code.machine && workspace_.unit.slots.empty()) check_whole_assembly();
    return;
  }
  if (module_ == nullptr || (code_.ptx && workspace_.builds(Form::cubin))) return;
  const Architecture target = code_.ptx ? workspace_.architecture : module_->architecture();
  const auto assembled = [&](const PtxModule& module, const Names& roots) {
    const Names kept = module.reach(roots);
    return assemble(workspace_, cut(module, {.kept = kept, .exported = roots}), target, true);
  };
  Names roots;
  for (const Cut& each : cuts_) roots.insert(each.kept.begin(), each.kept.end());
  if (parses_and_fits(workspace_, *module_, module_->reach(roots), target) ||
      assembled(*module_, roots).succeeded)
    return;
  for (const Cut& each : cuts_) {
    const Wanted wanted{.roots = each.roots, .globals = each.globals, .title = each.title};
    Outcome outcome = assembled(*module_, each.kept);
    // Unoptimised PTX still holds code that the optimiser may prove dead.
    if (!outcome.succeeded && !code_.ptx && workspace_.unit.kind == UnitKind::kernel) {
      outcome = assembled(view_of_ir(workspace_, {code_.images.at(Form::lto)}, wanted.roots),
                          names_of(wanted));
    }
    if (!outcome.succeeded) refuse(wanted, outcome.output);
  }
}

}  // namespace kernpack::compiler
