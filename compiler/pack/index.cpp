#include "pack/index.hpp"

#include "pack/package_writer.hpp"
#include "plan/architectures.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Conditions = std::vector<std::unique_ptr<format::ConditionT>>;

template <class T>
T& add_table(std::vector<std::unique_ptr<T>>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

void fill(format::ConditionT& table, const Condition& condition) {
  for (const auto& [axis, values] : condition) {
    format::TermT& term = add_table(table.terms);
    term.axis = axis;
    term.values.assign(values.begin(), values.end());
  }
}

std::vector<format::Setting> settings_of(const Clause& defaults) {
  std::vector<format::Setting> settings;
  settings.reserve(defaults.terms.size());
  for (const auto& [axis, values] : defaults.terms) settings.emplace_back(axis, *values.begin());
  return settings;
}

/// What a kernel does not offer where `own` is its list. The kernels of a module link together, so
/// each also lacks what the others exclude. The list is never empty, so that a case's is stored.
Conditions exclusions_of(const Plan& plan, const PartSpec& kernel, const Definition& own) {
  const std::uint32_t part = plan.place_of(kernel).first;
  Conditions list;
  for (const Condition& condition : plan.impossible.at(part)) fill(add_table(list), condition);
  for (const PartSpec* member : plan.graph.parts[part].members) {
    const auto& clauses = member == &kernel ? own.exclude : member->definition.exclude;
    for (const Clause& clause : clauses.value_or(std::vector<Clause>()))
      fill(add_table(list), clause.terms);
  }
  if (list.empty() && &own != &kernel.definition) fill(add_table(list), {{0, {}}});
  return list;
}

void add_kernel(format::IndexT& index, const Plan& plan, const PartSpec& spec) {
  format::KernelT& kernel = add_table(index.kernels);
  kernel.name = spec.name.value;
  std::tie(kernel.part, kernel.member) = plan.place_of(spec);
  const AxisSet& axes = plan.graph.parts[kernel.part].reached_axes;
  kernel.axes.assign(axes.begin(), axes.end());
  kernel.signature = spec.signature.value_or(Text{}).value;
  kernel.defaults = settings_of(spec.definition.defaults);
  kernel.excluded = exclusions_of(plan, spec, spec.definition);
  for (const CaseSpec& option : spec.cases) {
    format::CaseT& table = add_table(kernel.cases);
    table.when = std::make_unique<format::ConditionT>();
    fill(*table.when, option.when.terms);
    for (const Architecture architecture : plan.architectures) {
      if (matches_any(option.architectures, architecture))
        table.architectures.push_back(target_of(architecture));
    }
    table.defaults = settings_of(option.definition.defaults);
    if (option.definition.exclude) table.excluded = exclusions_of(plan, spec, option.definition);
  }
}

/// Covers what a compiled launcher relies on, and not how a release words its header.
std::uint64_t fingerprint_of(const format::IndexT& index) {
  KeyBuilder key;
  key.add(index.name).add(index.axes.size());
  for (const auto& axis : index.axes) {
    key.add(axis->name)
        .add(static_cast<int>(axis->kind))
        .add(join(axis->values, "\n"))
        .add(axis->variables.size());
    for (const auto& variable : axis->variables)
      key.add(variable->name).add(join(variable->values, "\n"));
  }
  for (const auto& kernel : index.kernels) {
    key.add(kernel->name)
        .add(join(kernel->axes))
        .add(kernel->signature)
        .add(kernel->defaults.size());
    for (const format::Setting& setting : kernel->defaults)
      key.add(setting.axis()).add(setting.value());
  }
  return key.key().low;
}

void add_part(format::IndexT& index, const Part& part) {
  format::PartT& table = add_table(index.parts);
  const PartSpec& spec = part.first();
  table.name = part.name;
  table.slot = part.is_slot();
  table.open = spec.open;
  table.axes.assign(part.axes.begin(), part.axes.end());
  table.declared_axes.assign(spec.declared_axes.begin(), spec.declared_axes.end());
  table.uses.assign(part.uses.begin(), part.uses.end());
  const auto is_foreign = [](const Text& source) {
    return source_kind(source.value) != SourceKind::cpp;
  };
  table.needs_code =
      spec.open && std::ranges::none_of(definitions_of(spec), [&](const Definition* each) {
        return each->impl || (each->sources && std::ranges::any_of(*each->sources, is_foreign));
      });
}

}  // namespace

format::IndexT make_index(const Plan& plan) {
  const Manifest& manifest = *plan.manifest;
  format::IndexT index;
  index.name = manifest.package.value;
  index.toolkit = plan.platform.toolkit.number();
  for (const Text& header : manifest.host_includes) index.host_includes.push_back(header.value);
  for (const AxisSpec& spec : manifest.axes.all()) {
    format::AxisT& axis = add_table(index.axes);
    axis.name = spec.name.value;
    axis.kind = static_cast<format::AxisKind>(spec.kind);
    axis.values = spec.values;
    for (const AxisSpec::Variable& variable : spec.variables) {
      format::VariableT& table = add_table(axis.variables);
      table.name = variable.name;
      table.values = variable.values;
    }
  }
  for (const PartSpec& kernel : manifest.kernels) add_kernel(index, plan, kernel);
  index.fingerprint = fingerprint_of(index);

  for (const Part& part : plan.graph.parts) add_part(index, part);
  for (const auto& [key, places] : plan.grids) {
    format::GridT& grid = add_table(index.parts[key.part]->grids);
    grid.architecture =
        std::make_unique<format::Target>(target_of(plan.architectures[key.architecture]));
    grid.flavor = key.flavor;
    for (const Place place : places) grid.cells.emplace_back(place.unit, place.position);
  }
  for (const UnitSpec& unit : plan.units) add_table(index.units).name = unit.name;
  return index;
}

}  // namespace kernpack::compiler
