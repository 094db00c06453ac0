#include "step/compiled.hpp"

#include "access.hpp"
#include "code/glue.hpp"

namespace kernpack::compiler {

using namespace detail;

PtxModule view_of_ir(const Workspace& workspace, const std::vector<std::string>& fatbins,
                     const std::vector<std::string>& kernels) {
  const Architecture architecture = workspace.architecture;
  LinkOptions options{.architecture = link_target(architecture, architecture.capability()),
                      .no_cache = true};
  if (kernels.empty()) {
    options.opt = 0;
  } else {
    options.kernels_used = kernels;
    options.variables_used = {std::string(error_record_symbol)};
  }
  const NvidiaLibrary library = workspace.toolkit.nvjitlink();
  Linker linker = Access::linker(options, &library);
  for (const std::string& fatbin : fatbins)
    linker.add(InputKind::fatbin, fatbin,
               workspace.unit.name + concat('.', &fatbin - fatbins.data()));
  return PtxModule(linker.ptx());
}

}  // namespace kernpack::compiler
