#include "pack/call_tables.hpp"

#include "plan/calls.hpp"
#include "step/details_writer.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::vector<std::unique_ptr<format::ExpressionT>> expression_tables(
    const std::optional<Expressions>& expressions) {
  std::vector<std::unique_ptr<format::ExpressionT>> tables;
  for (const Expression& each : expressions.value_or(Expressions()))
    add_table(tables) = table_of(each);
  return tables;
}

void add_interface(const CallSpec& spec, format::CallT& call) {
  for (const ArraySpec& each : spec.arrays) {
    format::ArrayT& array = add_table(call.arrays);
    array.name = each.name.value;
    array.shape = expression_tables(each.shape);
    array.strides = expression_tables(each.strides);
    array.optional = each.optional;
  }
  for (const Text& name : spec.returns.value_or(std::vector<Text>()))
    call.returns.push_back(name.value);
  for (const DefaultSpec& each : spec.defaults) {
    format::DefaultT& table = add_table(call.defaults);
    table.name = each.name.value;
    table.text = each.text;
    table.real = each.real;
    table.integer = each.integer.value_or(0);
    table.whole = each.integer.has_value();
  }
}

std::unique_ptr<format::CallT> call_table(const Axes& axes, const CallSpec& spec,
                                          std::uint32_t interface) {
  auto call = std::make_unique<format::CallT>();
  call->interface = interface;
  add_interface(spec, *call);
  call->grid = expression_tables(spec.grid);
  call->block = expression_tables(spec.block);
  call->cluster = expression_tables(spec.cluster);
  call->requirements = expression_tables(spec.requirements);
  if (spec.shared_memory) call->shared_memory = std::move(expression_tables(spec.shared_memory)[0]);
  call->cooperative = spec.cooperative.value_or(false);
  call->programmatic = spec.programmatic.value_or(false);
  for (const ChosenAxis& each : spec.choose.value_or(std::vector<ChosenAxis>())) {
    format::ChosenT& chosen = add_table(call->choose);
    chosen.axis = each.axis;
    chosen.rows_axis = static_cast<int>(axes[each.axis].parent);
    for (const auto& order : axes[each.axis].allowed) add_table(chosen.orders).values = order;
  }
  return call;
}

}  // namespace

void add_calls(const Axes& axes, const PartSpec& spec, format::KernelT& kernel) {
  if (!spec.definition.call) return;
  kernel.call = call_table(axes, *spec.definition.call, 0);
  kernel.call_sizes = sizes_of_launch(spec);
  kernel.typed_axes = typed_axes(spec);
  for (std::uint32_t i = 0; i < spec.cases.size(); ++i) {
    if (const auto& own = spec.cases[i].definition.call)
      kernel.cases[i]->call = call_table(axes, spec.call_in(i), own->has_interface() ? i + 1 : 0);
  }
}

}  // namespace kernpack::compiler
