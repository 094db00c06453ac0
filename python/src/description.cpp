#include "description.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace kernpack::python {

using namespace detail;

namespace {

/// As the manifest has it.
nb::dict describe_call(const format::Call& call) {
  const auto texts = [](const Tables<format::Expression>* list) {
    std::vector<std::string_view> all;
    for (const format::Expression* each : items(list)) all.push_back(view(each->text()));
    return nb::cast(all);
  };
  nb::dict arrays;
  for (const format::Array* each : items(call.arrays())) {
    arrays[python_text(view(each->name()))] =
        nb::make_tuple(texts(each->shape()), texts(each->strides()), each->optional());
  }
  nb::dict defaults;
  for (const format::Default* each : items(call.defaults())) {
    defaults[python_text(view(each->name()))] =
        each->whole() ? nb::cast(each->integer()) : nb::cast(each->real());
  }
  nb::dict described;
  described["arrays"] = arrays;
  described["defaults"] = defaults;
  described["returns"] = strings_of(call.returns());
  described["requires"] = texts(call.requirements());
  return described;
}

const char* kind_of(const format::Parameter& parameter) {
  if (parameter.kind() == format::ValueKind::pointer) return "Array";
  if (parameter.kind() == format::ValueKind::boolean) return "bool";
  if (is_integer(parameter)) return "int";
  const auto number = number_of(parameter);
  return !number ? "Struct" : number->kind == NumberType::Kind::complex ? "complex" : "float";
}

/// A number, a name, or a tuple of an operation and its operands.
nb::object tree_of(const Formula& formula, size_t position) {
  const Formula::Node& node = formula.nodes()[position];
  if (node.operation == format::Operation::number) return nb::cast(node.value);
  if (node.operation == format::Operation::name) {
    const std::int64_t name = step_at(formula.expression(), position).operand();
    return python_text(view(at(formula.expression().names(), name)->text()));
  }
  nb::list tree;
  tree.append(format::EnumNameOperation(node.operation));
  for (int i = 0; i < arity_of(node.operation); ++i)
    tree.append(tree_of(formula, node.operands[i]));
  return nb::tuple(tree);
}

Mark mark_of(std::uint32_t path, std::string_view name) {
  if (name == "none" || name == "other")
    return {path, name == "none" ? Mark::Kind::none : Mark::Kind::other};
  for (std::uint8_t kind = 0; kind <= static_cast<std::uint8_t>(NumberType::Kind::e8m0); ++kind) {
    for (const std::uint8_t bits : {8, 16, 32, 64, 128}) {
      const NumberType type{static_cast<NumberType::Kind>(kind), bits};
      if (type.name() == name) return {path, Mark::Kind::array, type};
    }
  }
  throw BadArgument(concat("no kernel takes the dtype ", name));
}

}  // namespace

nb::dict describe(const Function& function) {
  const format::Index& index = function.file().index();
  const format::Kernel& kernel = *index.kernels()->Get(function.request().kernel);
  nb::list parameters;
  for (const format::Parameter* each : function.entry.parameters())
    parameters.append(nb::make_tuple(view(each->name()), kind_of(*each), each->constant()));
  nb::list calls;
  calls.append(describe_call(*kernel.call()));
  for (const format::Case* each : *kernel.cases()) {
    if (each->call() != nullptr && each->call()->interface() != 0)
      calls.append(describe_call(*each->call()));
  }
  nb::dict axes;
  for (const std::string& name : function.axes) {
    const std::uint32_t axis = find_axis(index, function.request().kernel, name);
    axes[name.c_str()] = strings_of(index.axes()->Get(axis)->values());
  }
  nb::dict described;
  described["signature"] = python_text(view(kernel.signature()));
  described["parameters"] = parameters;
  described["sizes"] = function.sizes;
  described["axes"] = axes;
  described["calls"] = calls;
  return described;
}

nb::dict outline(Function& function, const std::vector<std::pair<std::string, std::string>>& given,
                 const nb::tuple& axes, int device) {
  std::vector<PyObject*> axis_values;
  for (const nb::handle each : axes) axis_values.push_back(each.ptr());
  if (axis_values.size() != function.axes.size()) throw nb::type_error("wrong number of axes");
  const Function::Use& use = *function.naming_errors([&] {
    std::vector<Mark> marks;
    marks.reserve(given.size());
    for (const auto& [path, type] : given)
      marks.push_back(mark_of(function.paths.number_of(path), type));
    return &function.use_for(marks, device, axis_values);
  });
  nb::list written;
  nb::list ties;
  nb::list allocated;
  for (const Pattern::Array& array : use.pattern.arrays) {
    if (array.value < given.size()) {
      if (array.is_written) written.append(array.value);
      for (const Pattern::Tie& tie : array.ties) {
        if (!tie.is_stride) ties.append(nb::make_tuple(tie.size.path, array.value, tie.dimension));
      }
      continue;
    }
    nb::list shape;
    for (const Formula& size : array.plan->shape)
      shape.append(tree_of(size, size.nodes().size() - 1));
    if (array.lanes > 1) shape.append(array.lanes);
    allocated.append(nb::make_tuple(array.leaf.path, array.type.name(), nb::tuple(shape)));
  }
  nb::dict result;
  result["written"] = nb::tuple(written);
  result["ties"] = nb::tuple(ties);
  result["allocated"] = nb::tuple(allocated);
  result["results"] = nb::tuple(nb::cast(use.pattern.results));
  result["defaults"] = describe_call(use.binding->plan.call())["defaults"];
  return result;
}

}  // namespace kernpack::python
