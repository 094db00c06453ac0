#include "cli/planning.hpp"

#include <kernpack/error.hpp>

#include "base/settings.hpp"
#include "cli/terminal.hpp"
#include "manifest/nvcc_flags.hpp"
#include "nvidia/driver.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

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
    if (!form) throw UsageError{unknown_form(name)};
    settings.forms.push_back(*form);
  }
  return settings;
}

BuildSettings build_settings(const Arguments& arguments) {
  BuildSettings settings{
      .nvcc = arguments.nvcc, .host_compiler = arguments.host_compiler, .python = arguments.python};
  if (settings.host_compiler.empty()) settings.host_compiler = environment("CUDAHOSTCXX");
  settings.dump_dir = environment("KERNPACK_DUMP");
  std::string launcher = arguments.launcher;
  for (std::string* program : {&settings.host_compiler, &settings.python, &launcher}) {
    if (contains(*program, "/")) *program = fs::absolute(*program);
  }
  if (fs::path(launcher).filename() == "sccache") {
    print_diagnostics(
        "kernpack: warning: sccache cannot run these nvcc commands, and is bypassed. ccache "
        "can.\n");
  } else if (!launcher.empty()) {
    settings.launcher = {launcher};
  }
  for (const std::string& define : arguments.defines) add_define(define, settings.options);
  settings.options.include_dirs = arguments.include_dirs;
  for (const FlagProblem& problem : absorb_flags(arguments.nvcc_flags, settings.options)) {
    throw UsageError{problem.message};
  }
  for (std::string& folder : settings.options.include_dirs) folder = fs::absolute(folder);
  return settings;
}

}  // namespace kernpack::compiler
