#include "plan/whole_programs.hpp"

#include <algorithm>

#include "plan/requests.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::uint32_t position_of(const Plan& plan, Architecture architecture) {
  return std::ranges::find(plan.architectures, architecture) - plan.architectures.begin();
}

template <class T>
void add_new(std::vector<T>& list, const std::vector<T>& more) {
  for (const T& each : more) {
    if (std::ranges::count(list, each) == 0) list.push_back(each);
  }
}

/// A slot's flags begin with the package's, as its kernel's do.
List own_flags(const Plan& plan, const UnitSpec& slot) {
  const List& all = slot.options.nvcc_flags;
  return {all.begin() + static_cast<std::ptrdiff_t>(plan.manifest->options.nvcc_flags.size()),
          all.end()};
}

class WholePlanner {
 public:
  WholePlanner(Plan& plan, Diagnostics& diagnostics, Budget& budget)
      : plan_(plan), diagnostics_(diagnostics), budget_(budget), batcher_(budget) {}

  void add_units() {
    std::map<PrelinkRequest*, std::uint32_t> variants;
    for (PrelinkRequest& request : plan_.prelinks) {
      if (const auto variant = add(request)) variants[&request] = *variant;
    }
    auto [units, places] = std::move(batcher_).finish(plan_.architectures);
    for (const auto& [request, variant] : variants) {
      request->whole = places[variant];
      request->whole.unit += plan_.units.size();
    }
    for (UnitSpec& unit : units) {
      unit.shared_sources = plan_.manifest->sources;
      unit.namespaces = plan_.manifest->namespaces;
      plan_.units.push_back(std::move(unit));
    }
  }

  /// Each combination of a module that has no form to link from must be prelinked.
  void check_coverage(std::uint32_t module) {
    const Part& part = plan_.graph.parts[module];
    budget_.blame(part.first().name.at);
    const AxisSizes sizes = plan_.manifest->axes.sizes();
    const auto check = [&](const Values& values) {
      for (const Architecture architecture : plan_.rules[module].architectures) {
        budget_.spend(4);
        const Resolution resolution =
            resolve(plan_.rules[module], {0, values, part.reached_axes}, architecture);
        if (!resolution.offered()) continue;
        const std::vector<Place> places = places_of(plan_, module, resolution);
        if (plan_.units[places[0].unit].forms.empty() &&
            !wholes_.contains({places, architecture.name()}))
          refuse(part, resolution, places);
      }
    };
    for_each_combination(every_value(sizes, part.reached_axes), Values(sizes.size(), none), check);
  }

 private:
  std::optional<std::uint32_t> add(const PrelinkRequest& request) {
    const auto [module, member] = plan_.place_of(plan_.manifest->kernels[request.kernel]);
    const Part& part = plan_.graph.parts[module];
    const auto all =
        resolve(plan_.rules[module], {member, request.values, part.reached_axes}, request.device);
    const Resolution& resolution = *std::ranges::find_if(all, &Resolution::offered);
    const std::vector<Place> places = places_of(plan_, module, resolution);
    if (!plan_.variant_at(places[0]).native_prelinks) return std::nullopt;
    if (const auto obstacle = obstacle_to_whole(plan_, places)) {
      if (!plan_.units[places[0].unit].forms.empty()) {
        diagnostics_.warning(
            request.at,
            concat(part.first().title(),
                   " is prelinked from its other forms, and not `native`, since ", *obstacle));
      }
      return std::nullopt;
    }
    budget_.blame(request.at);
    wholes_.emplace(places, resolution.architecture.name());
    Expansion whole = whole_program(plan_, places);
    whole.unit.part = part.name;
    std::vector<std::uint32_t> values;
    values.reserve(part.axes.size());
    for (const std::uint32_t axis : part.axes) values.push_back(resolution.values[axis]);
    return batcher_.add(std::move(whole), position_of(plan_, resolution.architecture), values)
        .first;
  }

  [[noreturn]] void refuse(const Part& part, const Resolution& resolution,
                           const std::vector<Place>& places) {
    const std::string label = plan_.manifest->axes.describe(part.reached_axes, resolution.values);
    const std::string start =
        concat(part.first().title(), label.empty() ? "" : concat(" (", label, ')'),
               " has no form for sm_", resolution.architecture.name(), ": ");
    const auto obstacle = obstacle_to_whole(plan_, places);
    diagnostics_.fail(part.first().name.at,
                      obstacle
                          ? concat(start, "it cannot be `native`, since ", *obstacle,
                                   ". Add `lto` or `ptx` to its `forms`")
                          : concat(start,
                                   "with slots, only prelinked combinations are `native`. Add "
                                   "`lto` or `ptx` to its `forms`, or give it `prelink: all`"));
  }

  Plan& plan_;
  Diagnostics& diagnostics_;
  Budget& budget_;
  Batcher batcher_;
  /// Each with the name of its architecture.
  std::set<std::pair<std::vector<Place>, std::string>> wholes_;
};

}  // namespace

std::vector<Place> places_of(const Plan& plan, std::uint32_t module, const Resolution& resolution) {
  std::vector<Place> places;
  std::vector<std::uint32_t> parts = {module};
  for (size_t next = 0; next < parts.size(); ++next) {
    const GridKey key{parts[next], position_of(plan, resolution.architecture),
                      next == 0 ? 0 : plan.units[places[0].unit].flavor};
    places.push_back(plan.grids.at(
        key)[plan.manifest->axes.offset(plan.graph.parts[key.part].axes, resolution.values)]);
    for (const std::string& slot : plan.variant_at(places.back()).uses)
      add_new(parts, {plan.graph.slots.at(slot)});
  }
  return places;
}

std::optional<std::string> obstacle_to_whole(const Plan& plan, const std::vector<Place>& places) {
  Macros defines;
  for (const Place place : places) {
    const UnitSpec& unit = plan.units[place.unit];
    const VariantSpec& variant = plan.variant_at(place);
    const auto is_cpp = [](const Text& source) {
      return language_of(source.value) == Language::cuda;
    };
    if (!std::ranges::all_of(unit.sources, is_cpp)) return variant.owner.value + " is not all C++";
    if (!variant.links.empty()) return variant.owner.value + " has files to `link`";
    if (unit.kind == UnitKind::slot && variant.functions[0].impl.value.empty())
      return variant.owner.value + " has no `impl`";
    for (const auto& [name, value] : unit.options.defines) {
      if (defines.emplace(name, value).first->second != value)
        return concat(variant.owner.value, " gives the define ", name, " another value");
    }
  }
  return std::nullopt;
}

Expansion whole_program(const Plan& plan, const std::vector<Place>& places) {
  Expansion whole{plan.units[places[0].unit], plan.variant_at(places[0])};
  UnitBasis& unit = whole.unit;
  unit.forms = {Form::native};
  whole.variant.uses.clear();
  for (size_t i = 1; i < places.size(); ++i) {
    const UnitSpec& slot = plan.units[places[i].unit];
    add_new(whole.variant.globals, unit.slots.emplace_back(plan.variant_at(places[i])).globals);
    for (const Text& source : slot.sources) {
      if (std::ranges::count(unit.sources, normal_path(source), normal_path) == 0)
        unit.sources.push_back(source);
    }
    add_new(unit.options.include_dirs, slot.options.include_dirs);
    add_new(unit.options.system_include_dirs, slot.options.system_include_dirs);
    add_new(unit.options.pre_includes, slot.options.pre_includes);
    unit.options.merge({.nvcc_flags = own_flags(plan, slot),
                        .standard = std::max(unit.options.standard, slot.options.standard),
                        .defines = slot.options.defines});
  }
  whole.unit_bytes = weight_of(unit);
  return whole;
}

void plan_whole_programs(Plan& plan, Diagnostics& diagnostics, Budget& budget) {
  diagnostics.throw_if_errors();
  WholePlanner planner(plan, diagnostics, budget);
  planner.add_units();
  std::set<std::uint32_t> formless;
  for (const auto& [key, places] : plan.grids) {
    const auto has_no_form = [&](Place each) {
      return each.unit != none && plan.units[each.unit].forms.empty();
    };
    if (!plan.graph.parts[key.part].is_slot() && std::ranges::any_of(places, has_no_form))
      formless.insert(key.part);
  }
  for (const std::uint32_t module : formless) planner.check_coverage(module);
}

}  // namespace kernpack::compiler
