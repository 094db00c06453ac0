// build: runs every step of a manifest, on threads of its own.
#include "base/system.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "generate/header.hpp"
#include "manifest/json.hpp"
#include "pipeline/build.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

/// One line for each, on the standard output.
BuildEvents events_as_json() {
  const auto say = [](const Json& event) {
    print(event.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n');
  };
  return {
      print_diagnostics,
      [say](std::string_view work, size_t total) { say({{"work", work}, {"total", total}}); },
      [say](const std::string& path) {
        // A path need not be UTF-8.
        say({{"read", join(path, "", [](unsigned char c) { return hexadecimal(c).substr(14); })}});
      }};
}

}  // namespace

void build_command(const Arguments& arguments) {
  const BuildSettings settings = build_settings(arguments);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler, settings.launcher);
  const auto protect = [&](const std::string& input) {
    refuse_overwriting("-o", arguments.output, input);
    refuse_overwriting("--header", arguments.header, input);
  };
  Build request{Diagnostics::of_file(arguments.file), toolkit,
                plan_settings(arguments, &toolkit, settings), settings, arguments.jobs};
  protect(arguments.file);
  make_folders(folder_of(arguments.output), false);
  const std::string package = [&] {
    Progress progress;
    request.events = {print_diagnostics,
                      [&](std::string_view work, size_t total) { progress.begin(work, total); },
                      protect};
    if (arguments.events) request.events = events_as_json();
    return build(request);
  }();
  write_output(arguments.output, package);
  if (!arguments.header.empty()) {
    write_if_changed(arguments.header,
                     generate_header(PackageFile(package, arguments.output).index()));
  }
  if (arguments.events) return;
  print(concat(arguments.output, ": ", counted(package.size(), "byte"), '\n'));
}

}  // namespace kernpack::compiler
