// The host's side of what a manifest lists under `constants`.
#include <kernpack/kernel.hpp>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "kernel/instance.hpp"

namespace kernpack {

using namespace detail;

namespace {

long long constant_in(const Instance& instance, const Recipe& recipe, std::string_view name) {
  const EntryView entry = entry_of(instance.index(), recipe);
  if (const format::Constant* constant = entry.constant(name)) return constant->value();
  std::vector<std::string> names;
  for (const format::Constant* each : items(entry.entry->constants()))
    names.push_back(each->name()->str());
  throw_error(ErrorCode::invalid_argument,
              unknown_name("constant", name, "for " + instance.description(), names));
}

/// Nothing unless every architecture that may serve has the same. Without a device all may.
std::optional<long long> agreed_constant(const Instance& instance, std::string_view name,
                                         std::optional<Capability> device) {
  const auto [rules, query] = with_rules(instance.file(), instance.request());
  std::optional<long long> agreed;
  for (const Architecture architecture : rules.architectures) {
    const Resolution resolution = resolve(rules, query, architecture);
    if (!resolution.offered() || (device && !architecture.serves(*device))) continue;
    const auto recipe = make_recipe(instance.file(), instance.request(), resolution);
    if (!recipe) continue;
    const format::Constant* const own = entry_of(instance.index(), *recipe).constant(name);
    if (own == nullptr && rules.architectures.size() == 1) constant_in(instance, *recipe, name);
    if (own == nullptr || (agreed && *agreed != own->value())) return std::nullopt;
    agreed = own->value();
  }
  return agreed;
}

/// That of the architecture which a launch would take.
long long constant_on(const Instance& instance, std::string_view name, const Machine& machine) {
  if (const auto agreed = agreed_constant(instance, name, machine.device)) return *agreed;
  Policy policy = Policy::of(current_settings(), instance.request().form);
  policy.dry_run = true;
  return constant_in(
      instance, link_request(instance.file(), instance.request(), machine, policy).first, name);
}

}  // namespace

long long Kernel::constant(std::string_view name) const {
  const Instance& own = instance();
  if (const Binding* binding = own.is_bound() ? own.find(current_device()) : nullptr)
    return constant_in(own, binding->recipe, name);
  if (const auto agreed = agreed_constant(own, name, std::nullopt)) return *agreed;
  return constant_on(own, name,
                     machine_of_device(own.file().toolkit(), current_device(), current_settings()));
}

long long Kernel::constant(std::string_view name, Capability device) const {
  return constant_on(instance(), name,
                     machine_for(instance().file().toolkit(), device, current_settings()));
}

}  // namespace kernpack
