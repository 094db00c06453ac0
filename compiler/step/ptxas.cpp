#include "step/ptxas.hpp"

#include <utility>

#include "base/system.hpp"
#include "code/ptx_slice.hpp"
#include "code/ptxas_flags.hpp"
#include "link/back_ends.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

bool may_not_fit(const PtxModule& module, const Names& kept) {
  constexpr std::uint64_t most_shared = 48U << 10U;
  constexpr std::uint64_t most_constant = 63U << 10U;
  std::uint64_t constant = 0;
  for (const std::string_view name : kept) {
    const PtxItem& item = *module.find(name);
    if (item.space == ".const") constant += item.size + item.alignment;
    if (item.kind == PtxItem::Kind::variable) continue;
    for (const char* word : {"mma.", "tcgen05.", "maxnreg", "tex.", "tld4.", "suld.", "sust."}) {
      if (contains(item.text, word)) return true;
    }
    std::uint64_t shared = 0;
    for (const std::string_view each : module.reach({name}))
      shared += module.find(each)->shared_memory;
    // Alignment may add to it.
    if (shared > most_shared / 2) return true;
  }
  return constant > most_constant;
}

}  // namespace

bool parses_and_fits(const Workspace& workspace, const PtxModule& module, const Names& kept,
                     Architecture target) {
  if (may_not_fit(module, kept)) return false;
  write_file(workspace.folder / "assemble.ptx", cut(module, {.kept = kept}));
  return run({{workspace.toolkit.program("ptxas"), "-c", "-arch=compute_" + target.name(),
               "assemble.ptx"},
              workspace.folder})
      .succeeded;
}

Outcome assemble(Workspace& workspace, std::string_view ptx, Architecture target, bool as_check,
                 std::uint32_t max_registers) {
  const Options& options = workspace.options;
  write_file(workspace.folder / "assemble.ptx", ptx);
  List arguments = {"-c", "-arch=sm_" + target.name(),
                    concat("-O", as_check ? 0 : options.opt.value_or(3))};
  if (!as_check) {
    if (workspace.debug()) arguments.emplace_back(*options.opt > 0 ? "-lineinfo" : "-g");
    if (options.lineinfo == true && !workspace.debug()) arguments.emplace_back("-lineinfo");
    if (!*options.fma) arguments.emplace_back("--fmad=false");
    if (max_registers != 0)
      arguments.insert(arguments.end(),
                       {concat("-maxrregcount=", max_registers), override_directives});
    arguments.insert(arguments.end(), options.ptxas_flags.begin(), options.ptxas_flags.end());
  }
  Outcome outcome = workspace.toolkit.ptxas(arguments, "assemble", workspace.folder);
  if (outcome.succeeded && !as_check && sort_ptxas_flags(options.ptxas_flags).asks_for_report)
    workspace.warnings += outcome.output;
  if (const auto loss = performance_loss(outcome.output); loss && !as_check) {
    workspace.warn(workspace.unit.title.at, concat(workspace.unit.title.value,
                                                   " may run slower in the cubin form: ", *loss));
  }
  if (outcome.succeeded) outcome.output = read_whole_code(workspace.folder / "assemble.cubin");
  return outcome;
}

Outcome assemble_whole(const Toolkit& toolkit, const std::filesystem::path& folder,
                       std::string_view ptx, Architecture target, const List& flags,
                       std::string& messages) {
  write_file(folder / "whole.ptx", ptx);
  List arguments = {"-arch=sm_" + target.name(), "-m64"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  Outcome outcome = toolkit.ptxas(arguments, "whole", folder);
  if (outcome.succeeded)
    messages += std::exchange(outcome.output, read_whole_code(folder / "whole.cubin"));
  return outcome;
}

}  // namespace kernpack::compiler
