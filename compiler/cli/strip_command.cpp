// strip: a package for fewer devices.
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "cli/terminal.hpp"
#include "pack/strip.hpp"
#include "plan/architectures.hpp"

namespace kernpack::compiler {

using namespace detail;

void strip_command(const Arguments& arguments) {
  const PackageFile file(arguments.file);
  std::vector<Architecture> named;
  named.reserve(arguments.architectures.size());
  for (const std::string& text : arguments.architectures)
    named.push_back(Architecture::parse(text));
  std::vector<std::string> orphans;
  const std::string stripped =
      strip_package(file, devices_named(named, known_devices(newest_known_toolkit)), orphans);
  for (const std::string& kernel : orphans) {
    print_diagnostics(
        concat("kernpack: warning: kernel '", kernel, "' runs on none of these devices\n"));
  }
  write_output(arguments.output, stripped);
  print(concat(arguments.output, ": ", counted(stripped.size(), "byte"), ", from ",
               grouped(file.header().file_size), '\n'));
}

}  // namespace kernpack::compiler
