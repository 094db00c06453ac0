// build: runs every step of a manifest, on threads of its own.
#include "base/system.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/terminal.hpp"
#include "generate/header.hpp"
#include "manifest/nvcc_flags.hpp"
#include "pipeline/build.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

BuildSettings settings_of(const Arguments& arguments) {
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

}  // namespace

void build_command(const Arguments& arguments) {
  const BuildSettings settings = settings_of(arguments);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler);
  const auto protect = [&](const std::string& input) {
    refuse_overwriting("-o", arguments.output, input);
    refuse_overwriting("--header", arguments.header, input);
  };
  Build request{Diagnostics::of_file(arguments.file), toolkit, plan_settings(arguments, &toolkit),
                settings, arguments.jobs};
  protect(arguments.file);
  make_folders(folder_of(arguments.output), false);
  const std::string package = [&] {
    Progress progress;
    request.events = {print_diagnostics,
                      [&](std::string_view work, size_t total) { progress.begin(work, total); },
                      protect};
    return build(request);
  }();
  write_output(arguments.output, package);
  if (!arguments.header.empty()) {
    write_if_changed(arguments.header,
                     generate_header(PackageFile(package, arguments.output).index()));
  }
  print(concat(arguments.output, ": ", counted(package.size(), "byte"), '\n'));
}

}  // namespace kernpack::compiler
