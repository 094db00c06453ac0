#include "step/ptxas.hpp"

#include "base/system.hpp"
#include "link/back_ends.hpp"

namespace kernpack::compiler {

using namespace detail;

Outcome assemble(const Workspace& workspace, std::string_view ptx, Architecture target,
                 bool as_check, std::uint32_t max_registers) {
  const Options& options = workspace.options;
  write_file(workspace.folder / "assemble.ptx", ptx);
  Command command{
      {workspace.toolkit.program("ptxas"), "-c", "-arch=sm_" + target.name(), "assemble.ptx", "-o",
       "assemble.cubin", concat("-O", as_check ? 0 : options.opt.value_or(3))},
      workspace.folder};
  auto& arguments = command.arguments;
  if (!as_check) {
    if (workspace.debug()) arguments.emplace_back(*options.opt > 0 ? "-lineinfo" : "-g");
    if (options.lineinfo == true && !workspace.debug()) arguments.emplace_back("-lineinfo");
    if (!*options.fma) arguments.emplace_back("--fmad=false");
    if (max_registers != 0)
      arguments.insert(arguments.end(),
                       {concat("-maxrregcount=", max_registers), override_directives});
    arguments.insert(arguments.end(), options.ptxas_flags.begin(), options.ptxas_flags.end());
  }
  Outcome outcome = run(command);
  if (const auto loss = performance_loss(outcome.output); loss && !as_check) {
    workspace.warn(workspace.unit.title.at, concat(workspace.unit.title.value,
                                                   " may run slower in the cubin form: ", *loss));
  }
  if (outcome.succeeded) outcome.output = read_whole_code(workspace.folder / "assemble.cubin");
  return outcome;
}

}  // namespace kernpack::compiler
