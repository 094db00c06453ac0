#include "cli/steps.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/system.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "pack/state_survey.hpp"
#include "step/unit_builder.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// The second plan may give a unit's name to other variants, so its units have a folder of their
/// own.
std::string shared_folder(const std::string& folder) { return folder + "/shared"; }

std::string modules_path(const std::string& folder) { return folder + "/modules.json"; }

std::optional<BuiltUnit> read_built(const std::string& folder, Step step) {
  const std::string path = built_path(folder, step);
  auto built = file_status(path) ? decode_built(read_file(path)) : std::nullopt;
  return built && built->digest == unit_digest(*step.unit) ? built : std::nullopt;
}

}  // namespace

std::vector<Step> steps_of(const Plan& plan) {
  std::vector<Step> steps;
  for (const UnitSpec& unit : plan.units) {
    for (const Architecture architecture : unit.architectures)
      steps.push_back({&unit, architecture});
  }
  return steps;
}

std::string built_path(const std::string& folder, Step step) {
  return concat(folder, '/', step.unit->name, '-', step.architecture.name(), ".built");
}

BuiltUnits units_in(const std::string& folder) {
  return [folder](const UnitSpec& unit, Architecture architecture) {
    for (const std::string& place : {folder, shared_folder(folder)}) {
      if (auto built = read_built(place, {&unit, architecture})) return std::move(*built);
    }
    const std::string path = built_path(folder, {&unit, architecture});
    remove_file(path);
    throw Failure(
        concat("kernpack: error: '", path,
               "' was damaged, or the manifest changed during the build. Build again.\n"));
  };
}

void StepRunner::run(const std::vector<Step>& steps, const std::string& folder) const {
  for_each_in_parallel(steps.size(), jobs, [&](size_t number) {
    const Step step = steps[number];
    before(step);
    Diagnostics own = manifest;
    Workspace workspace(*step.unit, step.architecture, settings, toolkit,
                        fs::absolute(concat(folder, '/', number)), own);
    write_file(built_path(folder, step), encode_built(build_unit(workspace)));
    after(workspace);
    print_diagnostics(workspace.warnings + own.render());
    fs::remove_all(workspace.folder);
  });
}

void build_shared_modules(const Arguments& arguments, const Plan& plan, const StepRunner& runner,
                          const std::string& folder) {
  const bool alone = plan.manifest->kernels.size() == 1;
  const auto modules =
      alone ? PlanSettings().modules : modules_to_share(Assembly(plan, units_in(folder)));
  if (modules.empty()) return remove_file(modules_path(folder));
  write_output(modules_path(folder), nlohmann::json(modules).dump());

  // The first plan's units read the same sources, so they were rebuilt if anything changed.
  std::chrono::system_clock::time_point changed;
  for (const Step step : steps_of(plan))
    changed = std::max(changed, file_status(built_path(folder, step))->modified);
  Diagnostics diagnostics = runner.manifest;
  const Plan shared = plan_for(arguments, plan.toolkit, diagnostics, modules);
  std::vector<Step> steps = steps_of(shared);
  std::erase_if(steps, [&](Step step) {
    const std::string apart = shared_folder(folder);
    return read_built(folder, step) ||
           (read_built(apart, step) && file_status(built_path(apart, step))->modified > changed);
  });
  runner.run(steps, shared_folder(folder));
}

std::map<std::string, std::string> shared_modules_in(const std::string& folder) {
  if (!file_status(modules_path(folder))) return {};
  return nlohmann::json::parse(read_file(modules_path(folder)));
}

}  // namespace kernpack::compiler
