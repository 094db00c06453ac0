#include "link/caller_isolation.hpp"

#include <algorithm>

#include "access.hpp"
#include "base/lists.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "code/glue.hpp"
#include "code/ptx_slice.hpp"
#include "code/symbol_names.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

Names symbols_of(const FilledSlot& slot) {
  Names symbols;
  for (const format::Declaration* each : slot.declarations) symbols.insert(view(each->symbol()));
  return symbols;
}

[[noreturn]] void refuse_clash(const FilledSlot& slot, std::string_view name) {
  throw WrongLink(
      WrongLink::Fault::duplicate,
      concat(describe_code(slot), " defines '", demangle(name), "', as the package does"),
      "Rename it, or make it static.");
}

}  // namespace

CallerInputs CallerIsolation::isolate(const FilledSlot& slot, CallerInputs inputs) {
  for (LinkInput& input : inputs.other) {
    if (input.kind == InputKind::fatbin) refuse_hidden_clash(slot, input);
    if (input.kind == InputKind::ptx) input.bytes = with_local_functions(slot, input.bytes);
  }
  const bool alone = shared_alignment_ == 0 && symbols_.all.empty() &&
                     symbols_.static_globals.empty() && link_.recipe.filled.size() == 1;
  return inputs.ir.empty() || alone ? inputs : isolate_ir(slot, std::move(inputs));
}

/// LTO-IR is opaque, but beside a probe its PTX shows those of the functions that it defines. With
/// `variables` the IR is the package's, of which only this link's kernels are compiled.
PtxModule CallerIsolation::view_of(std::vector<LinkInput> ir, const Names& functions,
                                   const Names* variables) const {
  const format::Details& stated = *link_.recipe.options;
  LinkOptions options{
      .architecture = ir_target(link_.recipe.architecture, link_.attempt, link_.machine),
      .ftz = stated.ftz(),
      .prec_div = stated.prec_div(),
      .prec_sqrt = stated.prec_sqrt(),
      .fma = stated.fma(),
      .no_cache = true};
  if (variables != nullptr) {
    options.kernels_used.push_back(at(link_.recipe.variant->entries(), 0)->symbol()->str());
    options.variables_used = {variables->begin(), variables->end()};
    add_text(options.variables_used, probe_prefix);
  }
  // An inline function is linked only if an earlier input has asked for it.
  add_in_front(ir, {compile_for(link_, {probe_source({functions.begin(), functions.end()})},
                                Form::lto, "probe")});
  Linker linker = Access::linker(options, &*link_.machine.nvjitlink);
  for (LinkInput& input : ir) linker.add(input.kind, std::move(input.bytes), input.name);
  return PtxModule(linker.ptx());
}

/// Both may have one inline function from one header, so those of one name are compared.
std::optional<std::string> CallerIsolation::clash_with_package(const PtxModule& own) const {
  Names both;
  Names variables;
  for (const PtxItem& item : own.items()) {
    if (item.kind == PtxItem::Kind::variable) variables.insert(item.name);
    if (item.kind != PtxItem::Kind::function || !item.defined() ||
        !symbols_.all.contains(item.name))
      continue;
    if (symbols_.strong.contains(item.name)) return std::string(item.name);
    both.insert(item.name);
  }
  if (both.empty() || package_ir_.empty()) return std::nullopt;
  const PtxModule theirs = view_of(package_ir_, both, &variables);
  for (const std::string_view name : both) {
    const PtxItem* const item = theirs.find(name);
    if (item != nullptr && item->defined() && !same_code(own, theirs, name))
      return std::string(name);
  }
  return std::nullopt;
}

/// No list has the callers' names, so each one's code alone is compared with that in their link.
bool CallerIsolation::clashes_with_callers(const std::vector<LinkInput>& ir, const Names& functions,
                                           const PtxModule& own) const {
  auto callers = callers_;
  for (const std::string_view function : functions) callers.emplace_back(function, own);
  Names symbols;
  for (const auto& [name, alone] : callers) {
    // One that calls another is changed by it without any clash.
    if (!undefined_names(alone, alone.reach({name})).empty()) return false;
    symbols.insert(name);
  }
  if (callers_.empty()) return false;
  std::vector<LinkInput> all = callers_ir_;
  add_all(all, ir);
  try {
    const PtxModule together = view_of(std::move(all), symbols);
    return std::ranges::any_of(
        callers, [&](const auto& each) { return !same_code(each.second, together, each.first); });
  } catch (const WrongLink&) {
    return true;
  }
}

CallerInputs CallerIsolation::isolate_ir(const FilledSlot& slot, CallerInputs inputs) {
  const Names functions = symbols_of(slot);
  Names wanted = symbols_.all;
  wanted.insert(functions.begin(), functions.end());
  std::optional<PtxModule> own;
  std::optional<std::string> clash;
  try {
    own = view_of(inputs.ir, wanted);
    clash = clash_with_package(*own);
  } catch (const Error& error) {
    // A probe needs NVRTC, and code that needs the package's variables does not link alone.
    if (error.code() != ErrorCode::missing_library && error.code() != ErrorCode::link_failed) throw;
    log(LogLevel::info,
        concat(describe_code(slot), " is not checked for clashes: ", error.cause()));
    return inputs;
  }
  refuse_static_copies(slot, *own);
  if (!clash && !clashes_with_callers(inputs.ir, functions, *own)) {
    add_all(callers_ir_, inputs.ir);
    for (const std::string_view function : functions) callers_.emplace_back(function, *own);
    const std::uint32_t alignment = shared_alignment(*own, own->reach(functions));
    inputs.leads = alignment > shared_alignment_;
    shared_alignment_ = std::max(shared_alignment_, alignment);
    return inputs;
  }
  const std::string cause = concat(describe_code(slot), " defines ",
                                   clash ? concat("'", demangle(*clash), "', as the package does")
                                         : "a function as another slot's code does");
  // After LTO nothing of either side is left for the other to call or share.
  const Names kept = own->reach(functions);
  const bool shares = std::ranges::any_of(kept, [&](std::string_view name) {
    const bool is_variable = own->find(name)->kind == PtxItem::Kind::variable;
    return name == error_record_symbol || (is_variable && symbols_.all.contains(name));
  });
  if (shares || (link_.attempt.route == Route::lto && !undefined_names(*own, kept).empty())) {
    throw_error(ErrorCode::link_failed, cause + ", and needs the rest of the link",
                "Rename the function, or make it static.");
  }
  warn_once(cause + ", so it is not inlined. Rename the function, or make it static");
  Slice slice{.kept = kept, .exported = functions, .hidden = kept};
  for (const std::string_view function : functions) slice.hidden.erase(function);
  inputs.other.push_back({InputKind::ptx, cut(*own, slice), describe_code(slot)});
  inputs.ir.clear();
  return inputs;
}

std::string CallerIsolation::with_local_functions(const FilledSlot& slot,
                                                  const std::string& ptx) const {
  const PtxModule module(ptx);
  refuse_static_copies(slot, module);
  Slice slice{.kept = module.reach(visible_names(module))};
  for (const std::string_view name : visible_names(module)) {
    const PtxItem& item = *module.find(name);
    const bool weak = item.linkage == PtxItem::Linkage::weak;
    const bool is_variable = item.kind == PtxItem::Kind::variable;
    // An inline variable is there to be shared. Whether another is meant to be, nobody can tell.
    if (is_variable && (weak ? symbols_.strong : symbols_.all).contains(name))
      refuse_clash(slot, name);
    const bool for_another_caller =
        !weak && link_.recipe.filled.size() > 1 && !symbols_.all.contains(name);
    if (!symbols_of(slot).contains(name) && !(weak && is_variable) && !for_another_caller)
      slice.hidden.insert(name);
  }
  return cut(module, slice);
}

/// A fatbin may be compressed, but a link tells which of the package's symbols it does not define.
void CallerIsolation::refuse_hidden_clash(const FilledSlot& slot, const LinkInput& fatbin) const {
  if (symbols_.strong.empty()) return;
  const bool by_driver = link_.attempt.route == Route::driver || link_.attempt.stops_at_ptx;
  if (by_driver && !link_.machine.driver) return;
  const auto& nvjitlink = link_.machine.nvjitlink;
  Linker linker =
      Access::linker({.architecture = link_.attempt.target,
                      .back_end = by_driver ? LinkBackEnd::driver : LinkBackEnd::nvjitlink,
                      .no_cache = !by_driver},
                     nvjitlink ? &*nvjitlink : nullptr);
  linker.add(InputKind::ptx, address_taker_ptx(symbols_.strong)).add(fatbin.kind, fatbin.bytes);
  try {
    static_cast<void>(linker.cubin());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::link_failed) throw;
    // Such a failure names each symbol whose prototype is not the probe's.
    for (const std::string_view name : symbols_.strong) {
      if (contains(error.log(), concat("match for '", name, "'"))) refuse_clash(slot, name);
    }
    if (!contains(error.log(), "Undefined reference")) return;
  }
  for (const std::string_view name : symbols_.strong) {
    if (!contains(linker.error_log(), concat("Undefined reference to '", name, "'")))
      refuse_clash(slot, name);
  }
}

void CallerIsolation::refuse_static_copies(const FilledSlot& slot, const PtxModule& module) const {
  for (const std::string_view name : module.reach(symbols_of(slot))) {
    if (module.find(name)->kind != PtxItem::Kind::variable ||
        !symbols_.static_globals.contains(source_name(name))) {
      continue;
    }
    throw WrongLink(WrongLink::Fault::duplicate,
                    concat(describe_code(slot), " reaches '", source_name(name),
                           "', which is static, and would get a copy that the host cannot set"),
                    "Make the variable inline in the package's sources.");
  }
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
