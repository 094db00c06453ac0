// build: runs every step of a manifest, on threads of its own.
#include "base/system.hpp"
#include "cli/outputs.hpp"
#include "cli/planning.hpp"
#include "cli/steps.hpp"
#include "cli/terminal.hpp"
#include "generate/header.hpp"
#include "manifest/nvcc_flags.hpp"

namespace kernpack::compiler {

using namespace detail;

namespace {

namespace fs = std::filesystem;

BuildSettings settings_of(const Arguments& arguments) {
  BuildSettings settings{
      .nvcc = arguments.nvcc, .host_compiler = arguments.host_compiler, .python = arguments.python};
  if (settings.host_compiler.empty()) settings.host_compiler = environment("CUDAHOSTCXX");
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

/// Units read their LTO-IR through links at -O0, after which nvJitLink keeps some optimisations
/// off. So prelinks are made by another process, as they are under CMake.
std::string pack_apart(const Arguments& arguments, const Plan& plan, const Toolkit& toolkit,
                       const std::string& manifest, const fs::path& folder) {
  // The manifest may have been standard input, or may have been edited since.
  write_file(folder / "manifest", manifest);
  Command command{
      .arguments = {program_path(), "cmake-step", "pack", "--nvcc", toolkit.nvcc(), "--folder",
                    folder, "--source", folder / "manifest", "--output", folder / "package"},
      .environment = {"TMPDIR=" + folder.string()}};
  auto& words = command.arguments;
  for (const Architecture each : plan.architectures) words.push_back("--arch=" + each.name());
  for (const Form each : plan.forms) words.push_back(concat("--forms=", name_of(each)));
  if (arguments.jobs != 0) words.push_back(concat("--jobs=", arguments.jobs));
  words.push_back(concat(arguments.file.starts_with('-') ? "./" : "", arguments.file));
  const Outcome outcome = run(command);
  if (!outcome.succeeded) throw Failure(outcome.output);
  print_diagnostics(outcome.output);
  return read_file(folder / "package");
}

}  // namespace

void build_command(const Arguments& arguments) {
  const BuildSettings settings = settings_of(arguments);
  const Toolkit toolkit(settings.nvcc, settings.host_compiler);
  const Diagnostics blank = Diagnostics::of_file(arguments.file);
  Diagnostics diagnostics = blank;
  const Plan plan = plan_for(arguments, toolkit.version(), diagnostics);
  print_diagnostics(diagnostics.render());
  const auto protect = [&](const std::string& input) {
    refuse_overwriting("-o", arguments.output, input);
    refuse_overwriting("--header", arguments.header, input);
  };
  protect(arguments.file);
  make_folders(folder_of(arguments.output), false);

  const std::vector<Step> steps = steps_of(plan);
  std::string package;
  {
    const ScratchFolder scratch;
    Progress progress(steps.size() + 1);
    StepRunner runner{settings, toolkit, blank, arguments.jobs};
    runner.after = [&](const Workspace& workspace) {
      for (const std::string& source : workspace.dependencies) protect(source);
    };
    StepRunner counting = runner;
    counting.before = [&](Step step) {
      progress.begin(concat(step.unit->title.value, " for sm_", step.architecture.name()));
    };
    counting.run(steps, scratch.path());
    progress.begin("trial links");
    build_shared_modules(arguments, plan, runner, scratch.path());
    package = pack_apart(arguments, plan, toolkit, blank.text(), scratch.path());
  }
  write_output(arguments.output, package);
  if (!arguments.header.empty()) {
    write_if_changed(arguments.header,
                     generate_header(PackageFile(package, arguments.output).index()));
  }
  print(concat(arguments.output, ": ", counted(package.size(), "byte"), '\n'));
}

}  // namespace kernpack::compiler
