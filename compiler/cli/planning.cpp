#include "cli/planning.hpp"

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::vector<Capability> present_devices() {
  try {
    int count = 0;
    check(driver().device_get_count(&count), "count the devices");
    std::vector<Capability> found;
    found.reserve(count);
    for (int device = 0; device < count; ++device) found.push_back(capability_of(device));
    return found;
  } catch (const Error& error) {
    throw Error(
        ErrorCode::invalid_argument,
        concat("`native` needs a GPU; name the architectures instead (", error.cause(), ")"));
  }
}

}  // namespace

PlanSettings plan_settings(const Arguments& arguments, const Toolkit* toolkit) {
  PlanSettings settings{.platform = {toolkit != nullptr ? toolkit->version() : own_toolkit()},
                        .architectures = arguments.architectures,
                        .default_architectures = arguments.default_architectures};
  if (toolkit != nullptr) settings.platform.devices = toolkit->devices();
  settings.platform.present_devices = present_devices;
  for (const std::string& name : arguments.forms) {
    const auto form = parse_form(name);
    if (!form) throw UsageError{unknown_name("form", name, "", {"lto", "ptx", "cubin"})};
    settings.forms.push_back(*form);
  }
  return settings;
}

}  // namespace kernpack::compiler
