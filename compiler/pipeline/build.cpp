#include "pipeline/build.hpp"

#include <optional>

#include "generate/names.hpp"
#include "pack/pack.hpp"
#include "pack/state_survey.hpp"
#include "pack/tuned_calls.hpp"
#include "pipeline/steps.hpp"
#include "tools/process.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

Plan plan_with_flags(const Build& request, Diagnostics& diagnostics,
                     std::map<std::string, std::string> modules = {}) {
  PlanSettings settings = request.plan;
  settings.build_options = request.settings.options;
  settings.modules = std::move(modules);
  return plan_package(diagnostics, settings);
}

/// Which kernels share state shows only once their units are built. Those are planned again as
/// modules, and the units that the first plan lacked are built.
std::string share_and_pack(const Build& request, const Plan& plan, const std::string& folder,
                           ResultCache& cache) {
  std::optional<Plan> shared;
  std::optional<Assembly> assembly(std::in_place, plan, units_in(plan, folder));
  const auto modules =
      plan.manifest->kernels.size() > 1 ? modules_to_share(*assembly) : request.plan.modules;
  if (!modules.empty()) {
    Diagnostics reported_before = request.manifest;
    shared = plan_with_flags(request, reported_before, modules);
    run_new_steps(request, plan, *shared, folder);
    assembly.emplace(*shared, units_in(*shared, folder));
  }
  Diagnostics diagnostics = request.manifest;
  std::string package = pack(*assembly, request.toolkit, request.jobs, cache, diagnostics);
  request.events.warn(diagnostics.render());
  return package;
}

}  // namespace

Plan plan_package(Diagnostics& diagnostics, const PlanSettings& settings) {
  Plan plan = make_plan(diagnostics, settings);
  check_header_names(*plan.manifest, diagnostics);
  // A damaged file should not wait for the units to be built.
  results_of(*plan.manifest, diagnostics);
  return plan;
}

std::string build(const Build& request) {
  Diagnostics diagnostics = request.manifest;
  const Plan plan = plan_with_flags(request, diagnostics);
  request.events.warn(diagnostics.render());
  std::ranges::for_each(diagnostics.paths(), request.events.read);
  request.events.read(request.toolkit.nvcc());
  const ScratchFolder scratch;
  const std::vector<Step> steps = steps_of(plan);
  run_steps(request, steps, scratch.path());
  request.events.begin("trial links", steps.size() + 1);
  ResultCache nothing;
  return share_and_pack(request, plan, scratch.path(), nothing);
}

std::string finish_build(const Build& request, const std::string& folder) {
  Diagnostics reported_before = request.manifest;
  KeyBuilder tools;
  tools.add(request.toolkit.nvjitlink().identity);
  for (const std::string& program : {request.settings.program, request.toolkit.nvcc().string()})
    tools.add(program).add(
        file_status(program).value_or(FileStatus()).modified.time_since_epoch().count());
  ResultCache cache(folder + "/packed", tools.key());
  std::string package =
      share_and_pack(request, plan_with_flags(request, reported_before), folder, cache);
  cache.prune();
  return package;
}

}  // namespace kernpack::compiler
