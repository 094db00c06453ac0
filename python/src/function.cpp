#include "function.hpp"

#include <nanobind/stl/string.h>

#include "access.hpp"
#include "code/code_state.hpp"
#include "kernel/launch.hpp"
#include "on_device.hpp"
#include "rows.hpp"

namespace kernpack::python {

using namespace detail;

namespace {

/// Every variant of a kernel that has a call has parameters of the same names.
EntryView first_entry(const PackageFile& file, const format::Kernel& kernel) {
  for (const format::Grid* grid : *at(file.index().parts(), kernel.part())->grids()) {
    for (const format::Cell* cell : *grid->cells()) {
      if (cell->unit() == none) continue;
      const format::Details& details =
          file.section(cell->unit(), architecture_of(*grid->architecture())).details();
      return {&details, at(at(details.variants(), cell->position())->entries(), kernel.member())};
    }
  }
  throw_error(ErrorCode::no_route,
              concat("kernel '", view(kernel.name()), "' has no code in this package"),
              "Use a package that was not stripped of it.");
}

bool is_same_value(PyObject* given, const nb::object& known) {
  return given == known.ptr() ||
         (Py_TYPE(given) == Py_TYPE(known.ptr()) && known.equal(nb::handle(given)));
}

}  // namespace

Function::Function(const Package& package, const std::string& name,
                   const std::vector<AxisValue>& values, KernelOptions options)
    : package_(Access::state(package)),
      request_(parse_request(file().index(), find_kernel(file().index(), name), values)),
      options_(std::move(options)) {
  const format::Kernel& kernel = *file().index().kernels()->Get(request_.kernel);
  request_.is_call = true;
  for (const auto& [slot, code] : options_.slots) request_.slots.emplace(slot, Access::state(code));
  if (kernel.call() == nullptr) check_request(file(), request_);
  entry = first_entry(file(), kernel);
  for (const format::Parameter* each : entry.parameters())
    paths.add(std::string(view(each->name())));
  const auto add_sizes = [&](const format::Call* call) {
    size_t needed = 0;
    if (call == nullptr) return;
    for (const std::string_view size : free_sizes(kernel, *call, entry, needed)) {
      if (std::ranges::count(sizes, size) == 0) paths.add(sizes.emplace_back(size));
    }
  };
  add_sizes(kernel.call());
  for (const format::Case* each : *kernel.cases()) add_sizes(each->call());
  for (const std::uint32_t axis : *kernel.axes()) {
    const std::string own = at(file().index().axes(), axis)->name()->str();
    if (request_.given[axis] == none && !entry.find(own) && std::ranges::count(sizes, own) == 0)
      axes.push_back(own);
  }
}

std::string Function::identity() const {
  KeyBuilder key;
  key.add(file().header().index_checksum).add(join(request_.given));
  key.add(options_.form ? name_of(*options_.form) : "");
  for (const auto& [slot, code] : request_.slots) key.add(slot).add(code->key);
  return concat(file().name(), '.', view(file().index().kernels()->Get(request_.kernel)->name()),
                '.', hexadecimal(key.key().low));
}

const Function::Use& Function::use_for(std::span<const Mark> marks, int device,
                                       std::span<PyObject* const> given_axes) {
  for (const Use& use : uses_) {
    if (use.device == device && std::ranges::equal(use.marks, marks) &&
        std::ranges::equal(given_axes, use.axes, is_same_value))
      return use;
  }
  return uses_.emplace_back(make_use(marks, device, given_axes));
}

Function::Use Function::make_use(std::span<const Mark> marks, int device,
                                 std::span<PyObject* const> given_axes) {
  const format::Index& index = file().index();
  Request request = request_;
  std::vector<nb::object> kept;
  for (size_t i = 0; i < axes.size(); ++i) {
    const nb::object& value = kept.emplace_back(nb::borrow(given_axes[i]));
    if (value.is_none()) continue;
    const std::uint32_t axis = find_axis(index, request.kernel, axes[i]);
    request.given[axis] = find_value(*index.axes()->Get(axis), nb::str(value).c_str());
  }
  request = with_row(file(), request, capability_of(device), marks, paths);
  const auto instance = Access::instance(kernel_for(package_, std::move(request), options_));
  const CallBinding& binding = instance->bind_call(device);
  const auto sizes_of_parameters =
      std::span(binding.expected.sizes).first(binding.plan.entry.parameters().size());
  if (sizes_of_parameters.size() != entry.parameters().size()) throw_inconsistent();
  return {{marks.begin(), marks.end()},
          device,
          std::move(kept),
          instance,
          &binding,
          Pattern(binding.plan.entry, sizes_of_parameters, &binding.plan, marks, paths)};
}

template <class Action>
auto Function::with_arguments(std::span<PyObject* const> values, const Action& action) {
  const size_t count = entry.parameters().size() + sizes.size();
  if (values.size() != count + axes.size() + 1) throw nb::type_error("wrong number of values");
  return naming_errors([&] {
    Given given(values.first(count), values.back(), paths);
    const OnDevice on(given.device);
    const Use& use = use_for(given.marks, on.device, values.subspan(count, axes.size()));
    const Pattern::Arguments arguments(use.pattern, given);
    return action(use, given, arguments.addresses());
  });
}

nb::object Function::call(std::span<PyObject* const> values) {
  return with_arguments(values, [](const Use& use, const Given& given, Addresses arguments) {
    {
      // The first launch links, and any may wait for room in the driver's queue.
      const nb::gil_scoped_release unlocked;
      const CallPlan& plan = use.binding->plan;
      launch_call(*use.instance, *use.binding, given.stream, arguments,
                  plan.entry.parameters().size() + plan.sizes.size());
    }
    const std::vector<size_t>& results = use.pattern.results;
    if (results.size() < 2)
      return results.empty() ? nb::object(nb::none()) : nb::borrow(given.values[results[0]].object);
    nb::list all;
    for (const size_t position : results) all.append(given.values[position].object);
    return nb::object(nb::tuple(all));
  });
}

std::pair<CallChoice, std::map<std::string, std::string>> Function::choice(
    std::span<PyObject* const> values) {
  const CallChoice made =
      with_arguments(values, [](const Use& use, const Given&, Addresses arguments) {
        const nb::gil_scoped_release unlocked;
        return choice_of(use.instance, *use.binding, arguments);
      });
  const Request& chosen = Access::instance(made.kernel)->request();
  const auto named = named_values(file().index(), chosen.kernel, chosen.given);
  return {made, {named.begin(), named.end()}};
}

}  // namespace kernpack::python
