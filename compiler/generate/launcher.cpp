#include "generate/launcher.hpp"

#include "generate/kernel_template.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

std::string launcher(const KernelTemplate& kernel, bool with_options) {
  const std::string result =
      concat(kernel.parameters().empty() ? "" : "typename ", kernel.traits_name(), "::Launcher");
  std::string text = concat('\n', kernel.head(), "inline ", result, ' ', kernel.name,
                            "(\n    [[maybe_unused]] const ", kernel.axes_argument(), "& axes_");
  if (with_options) text += ", const kernpack::KernelOptions& options_";
  if (!with_options && kernel.needs_no_axes()) text += " = {}";
  std::string found =
      concat(result, "(\n      kernpack::detail::look_up(package(), ", kernel.position,
             ", words_, ", kernel.kernel.axes()->size(), with_options ? ", options_" : "", "))");
  if (kernel.kernel.signature()->size() != 0) {
    found = concat("kernpack::detail::checked<", kernel.scope.internals, "::DeviceTypes<",
                   kernel.position, ">>(", found, ')');
  }
  return concat(text, ") {\n", kernel.words(), "  return ", found, ";\n}\n");
}

}  // namespace

std::string generate_launcher(const format::Index& index, std::uint32_t kernel) {
  const KernelTemplate own(index, kernel);
  return concat("\nnamespace ", own.scope.internals, " {\n\n", own.traits(), "}  // namespace ",
                own.scope.internals, "\n\n", own.axes_struct(), launcher(own, false),
                launcher(own, true));
}

}  // namespace kernpack::compiler
