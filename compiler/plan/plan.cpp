#include "plan/plan.hpp"

#include <algorithm>

#include <kernpack/error.hpp>

#include "plan/architectures.hpp"
#include "plan/calls.hpp"
#include "plan/prelinks.hpp"
#include "plan/rules.hpp"
#include "plan/triton_variants.hpp"
#include "plan/variants.hpp"
#include "plan/whole_programs.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

void choose_architectures(Plan& plan, const PlanSettings& settings, Diagnostics& diagnostics) {
  const Manifest& manifest = *plan.manifest;
  std::vector<Architecture>& chosen = plan.architectures;
  const auto add_item = [&](std::string_view text) {
    const std::vector<Architecture> named = resolve_architecture(text, settings.platform);
    for (const Architecture each : named) {
      const NativeCode asked = native_code_of(text, each == named.back());
      const auto [code, added] = plan.native_code.emplace(each.name(), asked);
      if (added) chosen.push_back(each);
      code->second = {code->second.machine || asked.machine, code->second.ptx || asked.ptx};
    }
  };
  const auto add = [&](const std::string& text) {
    std::ranges::for_each(architecture_items(text), add_item);
  };
  for (const std::string& text : settings.architectures) add(text);
  for (const Text& text :
       settings.architectures.empty() ? manifest.architectures : std::vector<Text>()) {
    try {
      add(text.value);
    } catch (const Error& error) {
      diagnostics.error(text.at, error.cause());
    }
  }
  plan.takes_default_architectures = chosen.empty();
  if (chosen.empty()) std::ranges::for_each(settings.default_architectures, add);
  // Triton's code serves no later generation of devices.
  if (chosen.empty() && std::ranges::any_of(manifest.kernels, may_be_triton)) add("80 90 100 120");
  // The oldest one's IR links for every later device.
  if (chosen.empty()) add(settings.platform.devices[0].name());
  if (chosen.size() > max_architectures)
    diagnostics.fail({}, "there are more than 64 architectures");
  std::ranges::sort(chosen, {},
                    [](Architecture each) { return std::pair(each.number, each.kind); });
}

std::vector<Form> choose_forms(const Manifest& manifest, const PlanSettings& settings) {
  const std::vector<Form>& stated = settings.forms.empty() ? manifest.forms : settings.forms;
  const std::set<Form> forms(stated.begin(), stated.end());
  if (forms.empty()) return {Form::lto, Form::ptx};
  return {forms.begin(), forms.end()};
}

/// Refuses at once what planning would refuse only after much work.
void check_size(const Plan& plan, Diagnostics& diagnostics) {
  std::uint64_t total = 0;
  for (const Part& part : plan.graph.parts) {
    total += plan.manifest->axes.combinations(part.axes);
    if (total <= 150'000 && total * plan.architectures.size() <= 500'000) continue;
    diagnostics.fail(part.first().name.at,
                     "the package is past the limit of 150,000 variants, or 500,000 over all its "
                     "architectures. Split it into packages");
  }
}

void warn_of_unused_axes(const Plan& plan, Diagnostics& diagnostics) {
  const Axes& axes = plan.manifest->axes;
  AxisSet used;
  for (const Part& part : plan.graph.parts) {
    // An axis of rows is needed to declare its sub-axis.
    for (const std::uint32_t axis : part.axes) used.insert({axis, axes[axis].parent});
  }
  for (std::uint32_t axis = 0; axis < axes.all().size(); ++axis) {
    const Text& name = axes[axis].name;
    // An included file serves other manifests too.
    if (!used.contains(axis) && name.at.file == 0)
      diagnostics.warning(name.at,
                          concat("no kernel or slot varies over the axis '", name.value, "'"));
  }
}

void warn_of_oversights(const Plan& plan, Diagnostics& diagnostics) {
  const Manifest& manifest = *plan.manifest;
  const auto is_plain = [](Architecture each) { return each.kind == Architecture::Kind::plain; };
  if (std::ranges::none_of(plan.architectures, is_plain) &&
      !std::ranges::all_of(plan.units, &UnitSpec::is_triton)) {
    diagnostics.warning(
        manifest.architectures.empty() ? manifest.package.at : manifest.architectures[0].at,
        concat("the package is built only for ", list_architectures(plan.architectures),
               ", with no plain architecture as a fallback for other devices"));
  }
  for (std::uint32_t position = 0; position < plan.graph.parts.size(); ++position) {
    const std::vector<Architecture> built = plan.architectures_of(position);
    for (const PartSpec* spec : plan.graph.parts[position].members) {
      if (built.empty() && spec->name.at.file == 0)
        diagnostics.warning(spec->name.at, "no kernel uses " + spec->title());
      for (const CaseSpec& option : spec->cases) {
        const auto applies = [&](Architecture each) {
          return matches_any(option.architectures, each);
        };
        if (built.empty() || std::ranges::any_of(built, applies)) continue;
        diagnostics.warning(option.when.at, "this case matches none of the built architectures: " +
                                                list_architectures(built));
      }
    }
  }
}

}  // namespace

std::pair<std::uint32_t, std::uint32_t> Plan::place_of(const PartSpec& kernel) const {
  return graph.kernels[&kernel - manifest->kernels.data()];
}

std::vector<Architecture> Plan::architectures_of(std::uint32_t part) const {
  std::vector<Architecture> built;
  for (auto grid = grids.lower_bound({part}); grid != grids.end() && grid->first.part == part;
       ++grid) {
    const Architecture architecture = architectures[grid->first.architecture];
    if (built.empty() || built.back() != architecture) built.push_back(architecture);
  }
  return built;
}

Plan make_plan(Diagnostics& diagnostics, const PlanSettings& settings) {
  auto manifest = std::make_unique<Manifest>(read_manifest(diagnostics));
  for (PartSpec& kernel : manifest->kernels) {
    const auto module = settings.modules.find(kernel.name.value);
    if (module != settings.modules.end()) kernel.module = {module->second, kernel.name.at};
  }
  Plan plan{.manifest = std::move(manifest), .platform = settings.platform};
  choose_architectures(plan, settings, diagnostics);
  plan.forms = choose_forms(*plan.manifest, settings);
  Budget budget;
  try {
    plan.graph = make_graph(*plan.manifest, diagnostics, budget);
    diagnostics.throw_if_errors();
    check_calls(*plan.manifest, plan.graph, diagnostics);
    check_size(plan, diagnostics);
    plan_rules(plan, diagnostics, budget);
    plan_variants(plan, diagnostics, budget);
    for (const UnitSpec& unit : plan.units)
      check_demands(unit, settings.build_options, diagnostics);
    diagnostics.throw_if_errors();
    plan_prelinks(plan, diagnostics, budget);
    plan_whole_programs(plan, diagnostics, budget);
  } catch (const std::length_error& error) {
    diagnostics.fail(budget.blamed(), error.what());
  }
  warn_of_unused_axes(plan, diagnostics);
  warn_of_oversights(plan, diagnostics);
  diagnostics.throw_if_errors();
  return plan;
}

}  // namespace kernpack::compiler
