#include "pack/pack.hpp"

#include <algorithm>

#include "pack/architecture_checks.hpp"
#include "pack/call_checks.hpp"
#include "pack/link_checks.hpp"
#include "pack/parameter_types.hpp"
#include "pack/prelinking.hpp"
#include "pack/tuned_calls.hpp"

namespace kernpack::compiler {

using namespace detail;

std::string pack(Assembly& assembly, const Toolkit& toolkit, unsigned jobs, ResultCache& cache,
                 Diagnostics& diagnostics) {
  check_built_calls(assembly, diagnostics);
  const NvidiaLibrary nvjitlink = toolkit.nvjitlink();
  const auto trial_links = check_links(assembly, nvjitlink, jobs, cache, diagnostics);
  std::vector<PrelinkRequest> prelinks = assembly.plan.prelinks;
  add_tables(assembly, prelinks, diagnostics);
  // Prelinks come first, since a trial link at -O0 would impair them. But what a trial link says of
  // a failure is plainer.
  try {
    diagnostics.note("prelinks",
                     add_prelinks(assembly, prelinks, toolkit, jobs, cache, diagnostics));
  } catch (const Failure&) {
    trial_links();
    throw;
  }
  trial_links();
  check_architectures(assembly, diagnostics);
  add_parameter_types(assembly, toolkit, diagnostics);
  const auto is_shipped = [](const UnitSpec& unit) { return unit.slots.empty(); };
  assembly.writer().drop_units_from(std::ranges::count_if(assembly.plan.units, is_shipped));
  return assembly.writer().finish(jobs, cache);
}

}  // namespace kernpack::compiler
