#include "launcher.hpp"

#include "access.hpp"
#include "errors.hpp"
#include "kernel/launch.hpp"
#include "on_device.hpp"

namespace kernpack::python {

using namespace detail;

/// The names are needed before the device is known, so they are those of any architecture.
Launcher::Uses& Launcher::uses_with(size_t count) {
  if (const auto known = uses_.find(count); known != uses_.end()) return known->second;
  const Instance& instance = *Access::instance(kernel);
  const auto [rules, query] = with_rules(instance.file(), instance.request());
  std::vector<std::string> names(count);
  for (const Architecture architecture : rules.architectures) {
    const Resolution resolution = resolve(rules, query, architecture);
    const auto recipe = resolution.offered()
                            ? make_recipe(instance.file(), instance.request(), resolution)
                            : std::nullopt;
    if (!recipe) continue;
    const auto& parameters = entry_of(instance.index(), *recipe).parameters();
    if (parameters.size() != count) continue;
    std::ranges::transform(parameters, names.begin(),
                           [](auto* each) { return view(each->name()); });
    break;
  }
  Uses& added = uses_[count];
  for (size_t i = 0; i < count; ++i)
    added.paths.add(names[i].empty() ? concat("argument ", i + 1) : names[i]);
  return added;
}

void Launcher::launch(std::span<PyObject* const> values, const LaunchConfig& config,
                      nb::handle stream) {
  Instance& instance = *Access::instance(kernel);
  Uses& uses = uses_with(values.size());
  try {
    Given given(values, stream, uses.paths);
    const OnDevice on(given.device);
    const Binding* binding = instance.find(on.device);
    if (binding == nullptr) {
      const nb::gil_scoped_release unlocked;
      binding = &instance.bind(on.device);
    }
    auto use = std::ranges::find_if(uses.patterns, [&](const Use& each) {
      return each.binding == binding && std::ranges::equal(each.marks, given.marks);
    });
    if (use == uses.patterns.end()) {
      const Expected& expected = binding->expected;
      if (values.size() != expected.sizes.size())
        refuse_arguments(instance, expected, std::vector<size_t>(values.size()));
      Pattern pattern(entry_of(instance.index(), binding->recipe), expected.sizes, nullptr,
                      given.marks, uses.paths);
      use = uses.patterns.insert(
          use, {{given.marks.begin(), given.marks.end()}, binding, std::move(pattern)});
    }
    const Pattern::Arguments arguments(use->pattern, given);
    const nb::gil_scoped_release unlocked;
    launch_bound(instance, *binding, given.stream, config, arguments.addresses());
  } catch (const BadArgument& error) {
    refuse_call("launch", instance.index(), instance.request().kernel, error);
  }
}

}  // namespace kernpack::python
