#include "pack/index.hpp"

#include "base/hash.hpp"
#include "pack/call_tables.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

using Conditions = std::vector<std::unique_ptr<format::ConditionT>>;

void fill(format::ConditionT& table, const Condition& condition) {
  for (const auto& [axis, values] : condition) {
    format::TermT& term = add_table(table.terms);
    term.axis = axis;
    term.values.assign(values.begin(), values.end());
  }
}

std::vector<format::Setting> settings_of(const Defaults& defaults) {
  std::vector<format::Setting> settings;
  settings.reserve(defaults.size());
  for (const auto& [axis, value] : defaults) settings.emplace_back(axis, value);
  return settings;
}

Conditions tables_of(const std::vector<Condition>& conditions) {
  Conditions list;
  for (const Condition& condition : conditions) fill(add_table(list), condition);
  return list;
}

void add_kernel(format::IndexT& index, const Plan& plan, const PartSpec& spec) {
  format::KernelT& kernel = add_table(index.kernels);
  kernel.name = spec.name.value;
  std::tie(kernel.part, kernel.member) = plan.place_of(spec);
  const AxisSet& axes = plan.graph.parts[kernel.part].reached_axes;
  kernel.axes.assign(axes.begin(), axes.end());
  kernel.signature = spec.signatures.empty() ? "" : spec.signatures[0].value;
  const MemberRules& rules = plan.rules[kernel.part].members[kernel.member];
  kernel.defaults = settings_of(rules.defaults);
  kernel.excluded = tables_of(rules.excluded);
  for (const CaseRules& each : rules.cases) {
    format::CaseT& table = add_table(kernel.cases);
    table.when = std::make_unique<format::ConditionT>();
    fill(*table.when, each.when);
    for (const Architecture architecture : each.architectures)
      table.architectures.push_back(target_of(architecture));
    table.defaults = settings_of(each.defaults);
    table.excludes = each.excluded.has_value();
    if (each.excluded) table.excluded = tables_of(*each.excluded);
  }
  add_calls(plan.manifest->axes, spec, kernel);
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
    if (!kernel->call) continue;
    key.add(join(kernel->call_sizes));
    for (const auto& each : kernel->call->defaults) key.add(each->name).add(each->text);
  }
  return key.key().low;
}

void add_part(format::IndexT& index, const Part& part, const Rules& rules) {
  format::PartT& table = add_table(index.parts);
  const PartSpec& spec = part.first();
  table.name = part.name;
  table.slot = part.is_slot();
  table.open = spec.open;
  table.impossible = tables_of(rules.impossible);
  table.axes.assign(part.axes.begin(), part.axes.end());
  table.declared_axes.assign(spec.declared_axes.begin(), spec.declared_axes.end());
  table.uses.assign(part.uses.begin(), part.uses.end());
  const auto is_foreign = [](const Text& source) {
    return language_of(source.value) != Language::cuda;
  };
  const auto has_impl = [](const FunctionText& each) { return each.impl.has_value(); };
  if (spec.open && spec.signatures.size() > 1)
    index.required_features = {std::string(slot_functions_feature)};
  table.needs_code =
      spec.open && std::ranges::none_of(definitions_of(spec), [&](const Definition* each) {
        return std::ranges::any_of(each->functions, has_impl) ||
               (each->sources && std::ranges::any_of(*each->sources, is_foreign));
      });
}

}  // namespace

format::IndexT make_index(const Plan& plan) {
  const Manifest& manifest = *plan.manifest;
  format::IndexT index;
  index.name = manifest.package.value;
  if (manifest.header_namespace != index.name) index.header_namespace = manifest.header_namespace;
  index.namespaces = manifest.namespaces;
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

  for (size_t part = 0; part < plan.graph.parts.size(); ++part)
    add_part(index, plan.graph.parts[part], plan.rules[part]);
  for (const auto& [key, places] : plan.grids) {
    format::GridT& grid = add_table(index.parts[key.part]->grids);
    grid.architecture =
        std::make_unique<format::Target>(target_of(plan.architectures[key.architecture]));
    grid.flavor = key.flavor;
    for (const Place place : places) grid.cells.emplace_back(place.unit, place.position);
  }
  for (const UnitSpec& unit : plan.units) add_table(index.units).name = unit.name;
  if (std::ranges::any_of(plan.units, &UnitSpec::is_triton))
    index.required_features.emplace_back(specializations_feature);
  return index;
}

}  // namespace kernpack::compiler
