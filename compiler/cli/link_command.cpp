// link: one kernel, as the runtime would link it.
#include <chrono>

#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/outputs.hpp"
#include "cli/requests.hpp"
#include "cli/terminal.hpp"
#include "code/elf.hpp"
#include "link/routes.hpp"
#include "step/native.hpp"

namespace kernpack::compiler {

using namespace detail;

void link_command(const Arguments& arguments) {
  refuse_overwriting("-o", arguments.output, arguments.file);
  const PackageFile file(arguments.file);
  const Request request = request_of(file, arguments);
  const Settings settings = current_settings();
  const Machine machine = machines_of(file, arguments, settings)[0];
  Policy policy = Policy::of(settings, request.form);
  if (arguments.emit == "ptx") {
    if (policy.form.value_or(Form::lto) != Form::lto)
      throw UsageError(
          "--emit ptx gives the PTX after LTO, so it needs the form lto; `extract` gives the "
          "stored PTX");
    policy.output = Output::ptx;
    policy.cache = {};
  }
  const auto start = std::chrono::steady_clock::now();
  const auto [recipe, linked] = link_request(file, request, machine, policy);
  const auto elapsed = std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::steady_clock::now() - start);
  warn_of_slower_route(file, recipe, linked.form, linked.losses);
  const bool fell_short = policy.output == Output::cubin && !is_cubin(linked.code);
  const bool is_native = linked.form == Form::native;
  if (fell_short && is_native && arguments.emit == "cubin") {
    throw Error(ErrorCode::no_route,
                concat("the package has only native PTX for device ", machine.device.name(),
                       ", which its driver assembles"),
                "Add the device to `architectures` or `prelink`.");
  }
  if (fell_short && arguments.emit == "cubin") {
    throw Error(ErrorCode::no_route,
                concat("nvJitLink does not know device ", machine.device.name(),
                       ", so only its driver can make a cubin"),
                "Use --emit ptx.");
  }
  const std::string code = is_native && fell_short ? ptx_in(linked.code) : linked.code;
  write_output(arguments.output, code);
  print_diagnostics(concat(
      arguments.output, ": ", counted(code.size(), "byte"), " of ",
      is_cubin(linked.code) ? "cubin" : "PTX", " for sm_", linked.target.name(), ", from sm_",
      recipe.architecture.name(), ' ', describe_route(linked.route, linked.form), ", in ",
      elapsed.count(), " ms",
      fell_short && !is_native ? "; the device is newer than nvJitLink, so its driver must finish"
                               : "",
      '\n'));
}

}  // namespace kernpack::compiler
