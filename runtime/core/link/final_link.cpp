#include "link/final_link.hpp"

#include <set>
#include <utility>

#include <kernpack/error.hpp>

#include "access.hpp"
#include "base/lists.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "code/elf.hpp"
#include "code/fatbin.hpp"
#include "code/glue.hpp"
#include "code/ptx_slice.hpp"
#include "code/registers.hpp"
#include "link/caller_isolation.hpp"
#include "link/dump.hpp"
#include "link/offer.hpp"

namespace kernpack::inline KERNPACK_ABI::detail {
namespace {

/// The variables of which the PTX loads one byte, by name, through the read-only cache.
std::set<std::string> bytes_loaded_read_only(std::string_view ptx) {
  constexpr std::string_view load = "ld.global.nc.u8";
  std::set<std::string> names;
  for (size_t at = ptx.find(load); at != std::string_view::npos; at = ptx.find(load, at + 1)) {
    const size_t start = ptx.find('[', at) + 1;
    const std::string_view address = ptx.substr(start, ptx.find(']', start) - start);
    if (is_identifier(address)) names.emplace(address);
  }
  return names;
}

class FinalLink {
 public:
  FinalLink(const PackageFile& file, const Recipe& recipe, const Attempt& attempt,
            const Machine& machine, const std::string& dump_dir, std::string* report)
      : file_(file),
        recipe_(recipe),
        attempt_(attempt),
        machine_(machine),
        dump_(dump_dir, file, recipe, attempt),
        report_(report) {
    gather();
    dump_.add_inputs(ir_);
    dump_.add_inputs(other_);
  }

  std::string link(Output output) {
    try {
      std::string code = output == Output::ptx ? ptx() : cubin();
      require_symbols(recipe_, code);
      finish_dump(is_cubin(code) ? "result.cubin" : "result.ptx", code);
      return code;
    } catch (const Error& error) {
      finish_dump("error.txt", error.what());
      throw;
    }
  }

 private:
  void gather() {
    const bool cubins_run = recipe_.architecture.runs_on(machine_.device);
    for (const Ingredient& ingredient : in_link_order(recipe_)) {
      const Form form = form_for(forms_of(ingredient), attempt_.form, cubins_run);
      if (ingredient.images(form).size() == 0) {
        throw_error(ErrorCode::link_failed,
                    concat("the cubin in unit ", ingredient.section->unit,
                           " is already linked, so nothing can be linked with it"));
      }
      for (const std::uint32_t image : ingredient.images(form)) {
        LinkInput input{InputKind::fatbin, file_.image(*ingredient.section, image),
                        concat(ingredient.section->unit, '.', image)};
        if (is_fatbin(input.bytes)) {
          input.bytes = renumbered_for(std::move(input.bytes), attempt_.target);
        } else {
          input.kind = form == Form::ptx ? InputKind::ptx : InputKind::cubin;
        }
        (form == Form::lto ? ir_ : other_).push_back(std::move(input));
      }
    }
    if (!recipe_.filled.empty()) gather_callers(cubins_run);
    for (const format::Declaration* slot : recipe_.unfilled) {
      other_.push_back({InputKind::ptx, stub_ptx(view(slot->symbol()), prototype_of(*slot)),
                        slot->function()->str()});
    }
  }

  void gather_callers(bool cubins_run) {
    const LinkContext link{file_, recipe_, attempt_, machine_};
    CallerIsolation isolation(link, ir_);
    for (const FilledSlot& slot : recipe_.filled) {
      const PieceForms forms = forms_of(slot, forms_of(recipe_.ingredients[0]), attempt_.target);
      const Form form = form_for(forms, attempt_.form, cubins_run);
      const CallerInputs inputs = isolation.isolate(slot, prepare_code(link, slot, form));
      inputs.leads ? add_in_front(ir_, inputs.ir) : add_all(ir_, inputs.ir);
      add_all(other_, inputs.other);
    }
  }

  /// The options for assembling. `calls` says that functions are compiled apart from the kernel.
  [[nodiscard]] LinkOptions assembler_options(bool calls, bool by_driver) const {
    const format::Details& stated = *recipe_.options;
    LinkOptions options{.architecture = attempt_.target,
                        .back_end = by_driver ? LinkBackEnd::driver : LinkBackEnd::nvjitlink,
                        .debug = recipe_.full_debug,
                        .lineinfo = recipe_.lineinfo};
    // ptxas refuses to optimise code with full debug information.
    if (stated.opt() >= 0) options.opt = recipe_.full_debug ? 0 : stated.opt();
    if (!by_driver) {
      options.no_cache = true;
      options.fma = stated.fma();
      const PtxasFlags flags = ptxas_flags_of(recipe_);
      for (const auto* list : {&flags.code, &flags.harmless, &flags.reports}) {
        if (list != &flags.reports || report_ != nullptr) add_all(options.ptxas_flags, *list);
      }
    }
    std::uint32_t limit = stated.max_registers();
    for (const format::Entry* entry : items(recipe_.variant->entries()))
      limit = register_limit(limit, entry->register_budget(), calls);
    if (limit != 0) options.max_registers = static_cast<int>(limit);
    if (stated.max_registers() != 0) add_text(options.ptxas_flags, override_directives);
    return options;
  }

  [[nodiscard]] LinkOptions lto_options() const {
    LinkOptions options = assembler_options(!other_.empty(), false);
    options.architecture = ir_target(recipe_.architecture, attempt_, machine_);
    options.lto = true;
    // The math flags that the IR was compiled with do not survive into an LTO link.
    options.ftz = recipe_.options->ftz();
    options.prec_div = recipe_.options->prec_div();
    options.prec_sqrt = recipe_.options->prec_sqrt();
    for (const format::Entry* entry : items(recipe_.variant->entries())) {
      options.kernels_used.push_back(entry->symbol()->str());
    }
    // Never empty, since this option is also what drops the tables that keep other variants alive.
    options.variables_used.emplace_back(error_record_symbol);
    for (const format::Global* global : recipe_.globals) {
      options.variables_used.push_back(global->symbol()->str());
    }
    return options;
  }

  [[nodiscard]] Linker linker(const LinkOptions& options, const std::vector<LinkInput>& first,
                              const std::vector<LinkInput>& second = {}) const {
    dump_.write("options.txt", join(nvjitlink_flags(options, false), "\n") + '\n');
    Linker linker = Access::linker(options, machine_.nvjitlink ? &*machine_.nvjitlink : nullptr);
    for (const auto* inputs : {&first, &second}) {
      for (const LinkInput& input : *inputs) linker.add(input.kind, input.bytes, input.name);
    }
    return linker;
  }

  [[nodiscard]] std::string cubin_of(Linker& linker) const {
    std::string cubin = linker.cubin();
    if (report_ != nullptr) *report_ = linker.error_log() + linker.info_log();
    return cubin;
  }

  /// The linkers assemble PTX as relocatable code, which costs it `setmaxnreg`, among others.
  [[nodiscard]] std::string assemble(Linker linker) const {
    std::string cubin = cubin_of(linker);
    if (const auto loss = performance_loss(linker.info_log())) {
      warn_once(concat(describe_kernel(file_.index(), recipe_.kernel),
                       " may run slower when linked from PTX: ", *loss));
    }
    return cubin;
  }

  /// The PTX after LTO, without the other kernels whose names merely contain an entry's.
  [[nodiscard]] std::string optimised_ptx() const {
    LinkOptions options = lto_options();
    std::string ptx = linker(options, ir_).ptx();
    // LTO shrinks a variable that has only two values to a bit, and writes invalid PTX for a
    // read-only load of that. It leaves alone the variables that it is told to keep.
    if (const auto flags = bytes_loaded_read_only(ptx); !flags.empty()) {
      add_all(options.variables_used, flags);
      ptx = linker(options, ir_).ptx();
    }
    const PtxModule module(std::move(ptx));
    Names roots(options.kernels_used.begin(), options.kernels_used.end());
    roots.insert(options.variables_used.begin(), options.variables_used.end());
    return cut(module, {.kept = module.reach(roots), .exported = roots});
  }

  [[nodiscard]] std::string ptx() const {
    if (attempt_.route != Route::lto) {
      throw_error(ErrorCode::link_failed, "only an LTO link can give PTX");
    }
    return optimised_ptx();
  }

  /// Beside other inputs, nvJitLink would compile every kernel of the IR, so LTO runs on its own.
  [[nodiscard]] std::string in_two_steps() const {
    std::string ptx = optimised_ptx();
    if (attempt_.stops_at_ptx && !machine_.driver && other_.empty()) return ptx;
    const std::vector<LinkInput> optimised = {{InputKind::ptx, std::move(ptx), "LTO's PTX"}};
    return assemble(
        linker(assembler_options(!other_.empty(), attempt_.stops_at_ptx), optimised, other_));
  }

  [[nodiscard]] std::string cubin() const {
    if (ir_.empty()) {
      const bool by_driver = attempt_.route == Route::driver;
      return assemble(linker(assembler_options(other_.size() > 1, by_driver), other_));
    }
    const bool is_lto = attempt_.route == Route::lto;
    if (is_lto && (!other_.empty() || attempt_.stops_at_ptx)) return in_two_steps();
    Linker whole = linker(lto_options(), ir_, other_);
    try {
      return cubin_of(whole);
    } catch (const Error& error) {
      // Kernels are kept by substring, so what is undefined may belong to another one. Two steps
      // also mend the PTX that ptxas refuses.
      if (!is_lto || (!contains(error.log(), "Unresolved extern") &&
                      !contains(error.log(), "ptxas application ptx input")))
        throw;
      return in_two_steps();
    }
  }

  /// The PTX comes last, since a link at -O0 leaves some of nvJitLink's optimisations off for good.
  void finish_dump(std::string_view name, std::string_view outcome) {
    const Dump dump = std::exchange(dump_, {});
    dump.write(name, outcome);
    if (!dump.is_on() || attempt_.route != Route::lto) return;
    try {
      dump.write("after-lto.ptx", optimised_ptx());
      LinkOptions options = lto_options();
      options.opt = 0;
      dump.write("before-lto.ptx", linker(options, ir_).ptx());
    } catch (const Error& error) {
      dump.write("ptx-error.txt", error.what());
    }
  }

  const PackageFile& file_;
  const Recipe& recipe_;
  const Attempt& attempt_;
  const Machine& machine_;
  std::vector<LinkInput> ir_;
  std::vector<LinkInput> other_;
  Dump dump_;
  std::string* report_;
};

}  // namespace

void require_symbols(const Recipe& recipe, const std::string& code) {
  const auto cubin = is_cubin(code) ? std::optional(read_cubin(code)) : std::nullopt;
  const auto ptx = cubin ? std::nullopt : std::optional(PtxModule(code));
  const auto require = [&](std::string_view symbol, CubinSymbol::Kind kind, const char* what) {
    const PtxItem* const item = ptx ? ptx->find(symbol) : nullptr;
    if (cubin ? cubin->defines(symbol, kind) : item != nullptr && item->defined()) return;
    throw WrongLink(WrongLink::Fault::lost_symbol,
                    concat("the result lacks the ", what, " '", demangle(symbol), "'"));
  };
  for (const format::Entry* entry : items(recipe.variant->entries())) {
    require(view(entry->symbol()), CubinSymbol::Kind::kernel, "kernel");
  }
  for (const format::Global* global : recipe.globals) {
    require(view(global->symbol()), CubinSymbol::Kind::variable, "global");
  }
}

std::string final_link(const PackageFile& file, const Recipe& recipe, const Attempt& attempt,
                       const Machine& machine, Output output, const std::string& dump_dir,
                       std::string* report) {
  return FinalLink(file, recipe, attempt, machine, dump_dir, report).link(output);
}

}  // namespace kernpack::inline KERNPACK_ABI::detail
