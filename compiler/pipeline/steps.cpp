#include "pipeline/steps.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "step/unit_builder.hpp"
#include "tools/parallel.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

/// The second plan may give a unit's name to other variants, so its units have a folder of their
/// own.
std::string shared_folder(const std::string& folder) { return folder + "/shared"; }

std::string built_path(const std::string& folder, Step step) {
  return concat(folder, '/', step.name(), ".built");
}

Step step_of(const Plan& plan, const UnitSpec& unit, Architecture architecture) {
  // A whole program is assembled for each device of its prelinks, when the package is put together.
  if (!unit.slots.empty()) return {&unit, architecture, {.machine = false}};
  const bool native = std::ranges::count(unit.forms, Form::native) > 0;
  return {&unit, architecture, native ? plan.native_code.at(architecture.name()) : NativeCode()};
}

std::optional<BuiltUnit> read_built(const std::string& folder, Step step) {
  const std::string path = built_path(folder, step);
  auto built = file_status(path) ? decode_built(read_file(path)) : std::nullopt;
  return built && built->digest == unit_digest(*step.unit) ? built : std::nullopt;
}

}  // namespace

std::string Step::name() const {
  return concat(unit->name, '-', architecture.name(), replace_all(native_code.suffix(), "-", "."));
}

std::vector<Step> steps_of(const Plan& plan) {
  std::vector<Step> steps;
  for (const UnitSpec& unit : plan.units) {
    for (const Architecture architecture : unit.architectures)
      steps.push_back(step_of(plan, unit, architecture));
  }
  return steps;
}

BuiltUnits units_in(const Plan& plan, const std::string& folder) {
  return [&plan, folder](const UnitSpec& unit, Architecture architecture) {
    const Step step = step_of(plan, unit, architecture);
    for (const std::string& place : {folder, shared_folder(folder)}) {
      if (auto built = read_built(place, step)) return std::move(*built);
    }
    const std::string path = built_path(folder, step);
    remove_file(path);
    throw Failure(
        concat("kernpack: error: '", path,
               "' was damaged, or the manifest changed during the build. Build again.\n"));
  };
}

void run_steps(const Build& request, const std::vector<Step>& steps, const std::string& folder) {
  for_each_in_parallel(steps.size(), request.jobs, [&](size_t number) {
    const Step step = steps[number];
    request.events.begin(concat(step.unit->title.value, " for sm_", step.architecture.name()),
                         steps.size() + 1);
    Diagnostics own = request.manifest;
    Workspace workspace(*step.unit, step.architecture, request.settings, request.toolkit,
                        fs::absolute(concat(folder, '/', number)), own);
    workspace.native_code = step.native_code;
    write_file(built_path(folder, step), encode_built(build_unit(workspace)));
    std::ranges::for_each(workspace.dependencies, request.events.read);
    request.events.warn(workspace.warnings + own.render());
    fs::remove_all(workspace.folder);
  });
}

void run_new_steps(const Build& request, const Plan& first, const Plan& second,
                   const std::string& folder) {
  // The first plan's units read the same sources, so they were rebuilt if anything changed.
  std::chrono::system_clock::time_point changed;
  for (const Step step : steps_of(first))
    changed = std::max(changed, file_status(built_path(folder, step))->modified);
  const std::string apart = shared_folder(folder);
  std::vector<Step> steps = steps_of(second);
  std::erase_if(steps, [&](Step step) {
    return read_built(folder, step) ||
           (read_built(apart, step) && file_status(built_path(apart, step))->modified > changed);
  });
  run_steps(request, steps, apart);
}

}  // namespace kernpack::compiler
