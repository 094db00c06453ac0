#include "cli/planning.hpp"

#include <kernpack/error.hpp>

#include "base/settings.hpp"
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

PlanSettings plan_settings(const Arguments& arguments, const Toolkit* toolkit,
                           const BuildSettings& build) {
  PlanSettings settings{.platform = {toolkit != nullptr ? toolkit->version() : own_toolkit()},
                        .architectures = arguments.architectures,
                        .default_architectures = arguments.default_architectures};
  std::ranges::copy(build.architectures, std::back_inserter(settings.default_architectures));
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
  if (!launcher.empty()) settings.launcher = {launcher};
  for (const std::string& define : arguments.defines) add_define(define, settings.options);
  for (const std::string& folder : arguments.include_dirs)
    settings.options.include_dirs.push_back(fs::absolute(folder));
  List flags;
  if (settings.nvcc.empty()) {
    flags = compiler_in_environment();
    if (!flags.empty()) flags.erase(flags.begin());
  }
  const size_t first_given = flags.size();
  flags.insert(flags.end(), arguments.nvcc_flags.begin(), arguments.nvcc_flags.end());
  for (const FlagProblem& problem : settings.add_flags(flags, fs::current_path())) {
    using Kind = FlagProblem::Kind;
    if (problem.kind == Kind::wrong ||
        (problem.kind == Kind::chooses_outputs && problem.position >= first_given))
      throw UsageError{problem.message};
  }
  return settings;
}

}  // namespace kernpack::compiler
